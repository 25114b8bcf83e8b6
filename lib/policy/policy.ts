import { Arrivals } from './arrivals';
import { Evidence } from './evidence';
import { Latency } from './latency';
import { Outage, type OutageStatus, type Symptom } from './outage';
import type { OpenReason, PolicyRecord, PolicyStatus, Seed } from './policy-status';
import type { QueueWatch } from './queue-watch';
import type { Haste, PolicyRules, Report, SentCall, Standing } from './sent-call';
import { Thaw } from './thaw';
import { outlastsBlip, type Trouble } from './trip-rules';
import { LIGHT_LOAD, MIN_BREAK, MIN_FAILURES, MIN_WAIT } from './tuning';

/**
 * What follows from a report, if anything: an opening for a reason, or one of these.
 *
 * - `pass`: the probe has passed. `acquit`: the calls that seemed to hang were only slow.
 * - `single-out`: the suspect gets a break of its own. `void`: the call says nothing, whatever its verdict.
 */
export type Decision = OpenReason | 'pass' | 'acquit' | 'single-out' | 'void' | undefined;

/**
 * How a circuit comes to be closed.
 *
 * - On probation: a probe has passed, after `failedProbes`, and `held` calls have waited for it.
 * - `acquittal`: the trouble was none of the whole's. `afresh`: all evidence is to be forgotten.
 * - `as-it-was`: the break was on others' word, and what failed here still counts.
 */
export type Closing = { failedProbes: number; held: number } | 'acquittal' | 'afresh' | 'as-it-was';

/**
 * Decides for one stream of calls, a whole dependency's or a part's, and alone writes what is learnt of
 * it. It reads no clock, and its size is bounded whatever the calls.
 */
export class Policy {
  /** What is normal for all its calls, and stands for the route of those that have none. */
  readonly latency: Latency;
  readonly #arrivals: Arrivals;
  readonly #thaw = new Thaw();
  #evidence: Evidence;
  #outage: Outage | undefined;
  #isUnresponsive: boolean;
  #objection: string | undefined;

  /** `savedAt` is when the seed was true. */
  constructor({ window, streak, limit, learnt }: Seed, savedAt = 0) {
    this.latency = new Latency(learnt?.latency);
    this.#arrivals = new Arrivals(learnt?.arrivals, savedAt);
    this.#evidence = new Evidence(window, { ...learnt, streak }, savedAt);
    this.#isUnresponsive = learnt?.unresponsive ?? false;
    this.#outage = learnt?.outage && new Outage(learnt.outage, savedAt);
    if (limit) this.#outage?.beginLimit(limit, this.#arrivals.perSecond(savedAt), savedAt);
  }

  /** Lets time pass. Returns the outage that has ended by that, if one has. */
  age(now: number): OutageStatus | undefined {
    const outage = this.#outage;
    if (!outage?.isOver(now)) return undefined;
    this.#outage = undefined;
    this.#evidence.forgive(Math.max(0, this.#evidence.score - this.#evidence.streak), 0);
    return outage.status(now);
  }

  /** The milliseconds until a closed circuit may have room for another call: 0 if it has now. */
  untilRoom({ tunesBreaks }: PolicyRules, now: number): number {
    const isFull = tunesBreaks && this.#outage?.limitAt(now)?.isFull(now);
    return isFull ? Math.ceil(Math.max(1, Math.min(this.latency.usual, MIN_BREAK))) : 0;
  }

  /** A call has come, and `isDue` or would have to wait. Says whether it goes out. */
  arrived(call: SentCall, now: number, isDue: boolean, haste: Haste | undefined): boolean {
    this.#arrivals.add(now);
    return this.#outage?.arrived(call, now, isDue, haste) ?? isDue;
  }

  reported(report: Report, standing: Standing): Decision {
    const { call, stage, suspect, now } = report;
    const { verdict, ending } = report.judgement;
    const isVoid = verdict === 'failure' && !suspect && isImpatient(report);
    this.#outage?.reported(call, verdict === 'failure' && !isVoid && stage !== 'overdue');
    if (standing !== 'past' && call.isStreaming) this.#evidence.countStreams(-1);
    if (verdict === 'failure') return isVoid ? 'void' : this.#failed(report, standing);
    if (verdict === 'ignore') return undefined;
    if (ending !== 'cancellation') return this.#succeeded(report, standing);
    if (this.#isUnresponsive && !call.isStreaming) return 'void';
    if (standing !== 'past') this.#evidence.addCancellation(now, call.isStreaming);
    return standing === 'probe' ? 'pass' : undefined;
  }

  /** Calls are being stopped. That begins an outage, or goes on with one. */
  opened(reason: OpenReason, wasClosed: boolean, now: number): void {
    if (!this.#outage || (wasClosed && reason === 'manual')) this.#outage = new Outage({}, now);
    const queue = wasClosed ? this.latency.queue : undefined;
    const symptom = symptomOf(reason, this.#isUnresponsive, queue);
    // A probe that passed amid prompt failures has shown how few calls succeed.
    const wasLuck = reason === 'relapse' && symptom === 'errors' && !this.#outage.hasGoodSpell;
    if (wasLuck) this.#evidence.learnRun(Infinity);
    this.#outage.opened(now, symptom, wasClosed);
    this.#isUnresponsive ||= reason === 'overload';
  }

  closed(closing: Closing, rules: PolicyRules, now: number): void {
    const { window } = this.#evidence;
    const isProbation = typeof closing === 'object';
    this.#isUnresponsive = false;
    this.#objection = this.latency.queue = undefined;
    if (closing === 'afresh') this.#evidence = new Evidence(window, {}, now);
    else if (closing !== 'as-it-was') this.#evidence.restart(isProbation && rules.tunesOpening);
    if (typeof closing === 'string') this.#outage = undefined;
    else if (this.#outage?.closed(now, closing.failedProbes) && rules.tunesBreaks) {
      // A quarter of the usual calls in flight, and room for all that have waited for the probe.
      const rate = this.#arrivals.perSecond(now);
      const calls = Math.max(1, closing.held, (rate * this.latency.usual) / 4000);
      this.#outage.beginLimit(calls, rate, now);
    }
  }

  status({ tunesBreaks, slowAfter }: PolicyRules, now: number): PolicyStatus {
    const { window, streak, streakSince = now } = this.#evidence;
    window.expire(now);
    const { size, duration, calls, failures } = window;
    return {
      window: { size, duration, calls, failures },
      streak,
      streakFor: Math.max(0, now - streakSince),
      objection: this.#objection,
      usualLatency: this.latency.usual,
      patience: slowAfter ?? this.latency.patience,
      callsPerSecond: this.#arrivals.perSecond(now),
      isUnresponsive: this.#isUnresponsive,
      limit: tunesBreaks ? this.#outage?.limitAt(now)?.calls : undefined,
      outage: this.#outage?.status(now),
    };
  }

  save(now: number): PolicyRecord {
    const { window, streak, score, failingSince = now } = this.#evidence;
    const limit = this.#outage?.limitAt(now)?.calls;
    const learnt = {
      score,
      failingFor: Math.max(0, now - failingSince),
      latency: this.latency.save(),
      arrivals: this.#arrivals.save(now),
      unresponsive: this.#isUnresponsive,
      ...(this.#outage && { outage: this.#outage.save(now) }),
    };
    return { window: window.save(now), streak, ...(limit && { limit }), learnt };
  }

  #succeeded(report: Report, standing: Standing): Decision {
    const { call, stage, suspect, now } = report;
    const outage = this.#outage;
    // Latency is worth knowing whichever phase admitted the call.
    const overload = call.isTimed && !call.isStreaming && this.#learn(report);
    if (call.isOverdue && outage?.isInDoubt && !this.#isQueueing(call)) return 'acquit';
    if (standing === 'past') return undefined;

    this.#isUnresponsive = false;
    if (stage === 'head') this.#evidence.countStreams(1);
    else if (!call.isOverdue) this.#evidence.addSuccess(now, standing === 'probe');
    else this.#evidence.forgive(1);
    if (standing === 'probe') return 'pass';
    const limit = outage?.limitAt(now);
    if (!call.isStreaming) outage?.count(true);
    if (!call.isStreaming) limit?.succeeded(call, now);
    const { tunesOpening, tunesBreaks, seesHangs } = call.rules;
    if (!overload || limit || !(tunesOpening && tunesBreaks && seesHangs)) return undefined;
    return overload === 'all' ? 'overload' : suspect && 'single-out';
  }

  /**
   * Learns from an answer what is normal, and keeps trouble out of that. Says what it shows to be
   * overloaded: all, or only its route, whose queue other routes would hide.
   */
  #learn(report: Report): 'all' | 'route' | false {
    const { call, now } = report;
    const all = this.latency;
    const outage = this.#outage;
    const route = call.latency === all ? undefined : call.latency;
    const isOfRoute = !!route?.seesOverload(report, false);
    const isOfAll = all.seesOverload(report, !!outage?.isOverload);
    if (!outage?.isOverload && !this.#thaw.explains(call, all, now) && !this.#isQueueing(call)) {
      const isTypical = !outage && !this.#isUnresponsive && !call.isOverdue;
      route?.learn(call, now, isTypical);
      all.learn(call, now, isTypical);
    }
    return isOfAll ? 'all' : isOfRoute && 'route';
  }

  /** Whether answers come ever later, on a call's route or on all. */
  #isQueueing({ latency }: SentCall): boolean {
    return !!latency.queue?.isRising || !!this.latency.queue?.isRising;
  }

  #failed(report: Report, standing: Standing): Decision {
    const { call, stage, judgement, suspect, now } = report;
    const evidence = this.#evidence;
    if (standing === 'past' || (call.isOverdue && stage !== 'overdue')) return undefined;

    this.#isUnresponsive = judgement.ending === 'timeout';
    if (!call.isStreaming) evidence.creditStreams(this.#arrivals.count, now);
    evidence.addFailure(now, !!suspect);
    if (standing === 'probe') return 'probe';
    if (!suspect) this.#outage?.count(false);
    if (!suspect) return this.#reasonToOpen(report);
    this.#objection = 'they have something in common, and the calls that differ succeed';
    const isLasting = outlastsBlip(suspect.since, this.#trouble(report));
    if (suspect.failures + 1 < MIN_FAILURES || !isLasting) return undefined;
    evidence.forgive(suspect.failures + 1);
    this.#isUnresponsive = false;
    return 'single-out';
  }

  #reasonToOpen(report: Report): OpenReason | undefined {
    const { call, stage, flight } = report;
    const isOverdue = stage === 'overdue';
    // Nothing at all is being answered, so no success is on its way to outweigh the failures.
    const isSilent = isOverdue && flight.answeredAt <= call.sentAt;
    if (isSilent && this.#evidence.score >= MIN_FAILURES) return 'hang';
    const trouble = this.#trouble(report);
    const met = call.rules.tripRules.find((it) => !(this.#objection = it.objection(trouble)));
    return met && (isOverdue ? 'hang' : this.#outage ? 'relapse' : met.reason);
  }

  #trouble({ call, now, flight }: Report): Trouble {
    const isBusy = this.#arrivals.perSecond(now) >= LIGHT_LOAD;
    const isTolerated = isBusy && now < (this.#outage?.toleratedUntil ?? -Infinity);
    const [evidence, timedOut] = [this.#evidence, this.#isUnresponsive];
    const isLast = !flight.hasCompany(call);
    return { evidence, now, usual: call.latency.usual, timedOut, isLast, isTolerated };
  }
}

/** Timeouts that follow slow answers, and a hang that follows ever slower ones, are a queue's. */
function symptomOf(reason: OpenReason, timedOut: boolean, queue: QueueWatch | undefined): Symptom {
  if (reason === 'overload' || reason === 'hang') return queue?.isRising ? 'overload' : reason;
  if (!timedOut) return 'errors';
  return queue ? 'overload' : 'timeouts';
}

/**
 * Whether a timeout came before the dependency usually answers, and so says nothing. If it has answered
 * nobody for several times that, the usual no longer excuses a caller that really waited.
 */
export function isImpatient({ call, now, flight }: Report): boolean {
  const { mayBeImpatient, rules, waited, latency } = call;
  if (!mayBeImpatient || !rules.tunesOpening || waited >= latency.usual) return false;
  return waited < MIN_WAIT || now - flight.answeredAt < latency.leastPatience;
}
