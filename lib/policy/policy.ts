import { Arrivals } from './arrivals';
import { Evidence } from './evidence';
import type { Latency } from './latency';
import { Norms } from './norms';
import { Outage, type OutageStatus, type Symptom } from './outage';
import type { OpenReason, PolicyRecord, PolicyStatus } from './policy-status';
import type { WindowRecord, WindowShape } from './sampling-window';
import type { Haste, PolicyRules, Report, SentCall } from './sent-call';
import { outlastsBlip, type Trouble } from './trip-rules';
import { LIGHT_LOAD, MIN_BREAK, MIN_FAILURES, MIN_WAIT } from './tuning';

/**
 * What follows from a report, if anything: an opening for a reason, or one of these.
 *
 * - `pass`: the probe has passed. `acquit`: the calls that seemed to hang were only slow.
 * - `single-out`: the suspect gets a break of its own. `void`: the call says nothing, whatever its verdict.
 */
export type Decision = OpenReason | 'pass' | 'acquit' | 'single-out' | 'void' | undefined;

/** A report's call was admitted in the circuit's present phase, closed or as a `probe`, or in a `past` one. */
export type Standing = 'closed' | 'probe' | 'past';

/**
 * How a circuit comes to be closed.
 *
 * - `probation`: a probe has passed, after `failedProbes`, and `held` calls have waited for it.
 * - `acquittal`: the trouble was none of the whole's. `afresh`: all evidence is to be forgotten.
 * - `as-it-was`: the break was on others' word, and what failed here still counts.
 */
export type Closing =
  | { readonly how: 'probation'; readonly failedProbes: number; readonly held?: number }
  | { readonly how: 'acquittal' | 'afresh' | 'as-it-was' };

/**
 * Decides for one stream of calls, a whole dependency's or a part's, and alone writes what is learnt of
 * it. It reads no clock, and its size is bounded whatever the calls.
 */
export class Policy {
  readonly #arrivals: Arrivals;
  readonly #norms: Norms;
  #evidence: Evidence;
  #outage: Outage | undefined;
  #isUnresponsive: boolean;
  #objection: string | undefined;

  /** `savedAt` is when `record` was true. A window that is only a shape starts empty. */
  constructor(record: PolicyRecord<WindowRecord | WindowShape>, savedAt: number) {
    const { window, streak, limit, learnt } = record;
    this.#arrivals = new Arrivals(learnt?.arrivals, savedAt);
    this.#norms = new Norms(learnt?.latency);
    this.#evidence = new Evidence({ ...learnt, window, streak }, savedAt);
    this.#isUnresponsive = learnt?.unresponsive ?? false;
    this.#outage = learnt?.outage && new Outage(learnt.outage, savedAt);
    if (limit) this.#outage?.beginLimit(limit, this.#arrivals.perSecond(savedAt), savedAt);
  }

  /** What is normal for the calls that have no route. */
  get latency(): Latency {
    return this.#norms.latency;
  }

  /** Lets time pass. Returns the outage that has ended by that, if one has. */
  age(now: number): OutageStatus | undefined {
    const outage = this.#outage;
    if (!outage?.isOver(now)) return undefined;
    this.#outage = undefined;
    this.#evidence.endProbation();
    return outage.status(now);
  }

  /** The milliseconds until a closed circuit may have room for another call: 0 if it has now. */
  untilRoom({ tunesBreaks }: PolicyRules, now: number): number {
    const isFull = tunesBreaks && this.#outage?.limitAt(now)?.isFull(now);
    return isFull ? Math.ceil(Math.max(1, Math.min(this.latency.usual, MIN_BREAK))) : 0;
  }

  /** A call has come, and would have to `wait`. Says whether it goes out. */
  arrived(call: SentCall, now: number, wait: number, haste: Haste | undefined): boolean {
    this.#arrivals.add(now);
    const outage = this.#outage;
    if (!outage) return wait === 0;
    const goes =
      wait === 0 || (!!haste && call.rules.tunesBreaks && outage.allowsEarlyProbe(haste, now));
    outage.called(now, !goes);
    if (goes) outage.limitAt(now)?.admitted(call);
    else outage.limitAt(now)?.refused(now);
    return goes;
  }

  reported(call: SentCall, report: Report, standing: Standing): Decision {
    const { verdict, givenUp, now } = report;
    const isCurrent = standing !== 'past';
    if (!call.isWaiting) this.#outage?.released(call);
    if (isCurrent && call.isStreaming) this.#evidence.countStreams(-1);
    if (verdict === 'failure') {
      const isVoid = !report.suspect && isImpatient(call, report);
      return isVoid ? 'void' : this.#failed(call, report, standing);
    }
    if (verdict === 'ignore') {
      // Failures that were waiting for this call's success have waited in vain.
      const wasAwaited = report.isLast && standing === 'closed' && this.#evidence.streak > 0;
      return wasAwaited && call.rules.tunesOpening ? this.#reasonToOpen(call, report) : undefined;
    }
    if (givenUp !== 'cancellation') return this.#succeeded(call, report, standing);
    if (this.#isUnresponsive && !call.isStreaming) return 'void';
    if (isCurrent) this.#evidence.addCancellation(now, call.isStreaming);
    return standing === 'probe' ? 'pass' : undefined;
  }

  /** Calls are being stopped. That begins an outage, or goes on with one. */
  opened(reason: OpenReason, wasClosed: boolean, now: number): void {
    if (!this.#outage || (wasClosed && reason === 'manual')) this.#outage = new Outage({}, now);
    const symptom = symptomOf(
      reason,
      this.#isUnresponsive,
      wasClosed ? this.latency.queue : 'none',
    );
    // A probe that passed amid prompt failures has shown how few calls succeed.
    const wasLuck = reason === 'relapse' && symptom === 'errors' && !this.#outage.hasGoodSpell;
    if (wasLuck) this.#evidence.learnRun(Infinity);
    this.#outage.opened(now, symptom, wasClosed);
    this.#isUnresponsive ||= reason === 'overload';
  }

  closed(closing: Closing, rules: PolicyRules, now: number): void {
    const { size, duration } = this.#evidence.window;
    this.#isUnresponsive = false;
    this.#objection = undefined;
    this.latency.forgetQueue();
    if (closing.how === 'afresh') {
      this.#evidence = new Evidence({ window: { size, duration }, streak: 0 }, now);
    } else if (closing.how !== 'as-it-was') {
      this.#evidence.restart(closing.how === 'probation' && rules.tunesOpening);
    }
    const outage = this.#outage;
    if (closing.how !== 'probation' || !outage) {
      this.#outage = undefined;
      return;
    }
    outage.closed(now, closing.failedProbes);
    if (!rules.tunesBreaks || !outage.callsForLimit) return;
    // A quarter of the usual calls in flight, and room for all that have waited for the probe.
    const rate = this.#arrivals.perSecond(now);
    outage.beginLimit(
      Math.max(1, closing.held ?? 0, (rate * this.latency.usual) / 4000),
      rate,
      now,
    );
  }

  status({ tunesBreaks, slowAfter }: PolicyRules, now: number): PolicyStatus {
    const { window, streak, streakSince } = this.#evidence;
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
    const { window, streak, ...score } = this.#evidence.save(now);
    const limit = this.#outage?.limitAt(now)?.calls;
    const learnt = {
      ...score,
      latency: this.latency.save(),
      arrivals: this.#arrivals.save(now),
      unresponsive: this.#isUnresponsive,
      ...(this.#outage && { outage: this.#outage.save(now) }),
    };
    return { window, streak, ...(limit && { limit }), learnt };
  }

  #succeeded(call: SentCall, report: Report, standing: Standing): Decision {
    const { stage, suspect, now } = report;
    const norms = this.#norms;
    const outage = this.#outage;
    const isAnswer = call.isTimed && !call.isStreaming;
    const overload = isAnswer && norms.overloadOf(call, report, !!outage?.isOverload);
    // Latency is worth knowing whichever phase admitted the call.
    if (isAnswer && !outage?.isOverload) norms.learn(call, now, !outage && !this.#isUnresponsive);
    if (call.isOverdue && outage?.isInDoubt && !norms.isQueueing(call)) return 'acquit';
    if (standing === 'past') return undefined;

    this.#isUnresponsive = false;
    if (stage === 'head') this.#evidence.countStreams(1);
    else if (!call.isOverdue) this.#evidence.addSuccess(now, standing === 'probe');
    else this.#evidence.forgive(1);
    if (standing === 'probe') return 'pass';
    const limit = outage?.limitAt(now);
    if (!call.isStreaming) {
      outage?.succeeded();
      limit?.succeeded(call, now);
    }
    const { tunesOpening, tunesBreaks, seesHangs } = call.rules;
    if (!overload || limit || !(tunesOpening && tunesBreaks && seesHangs)) return undefined;
    return overload === 'all' ? 'overload' : suspect && 'single-out';
  }

  #failed(call: SentCall, report: Report, standing: Standing): Decision {
    const { stage, givenUp, suspect, now } = report;
    const [evidence, outage] = [this.#evidence, this.#outage];
    if (stage !== 'overdue') outage?.confirm();
    if (standing === 'past' || (call.isOverdue && stage !== 'overdue')) return undefined;

    // A failure that comes late has cost its caller as much as a timeout.
    const isLate = call.isTimed && !call.isStreaming && call.waited > call.latency.late;
    this.#isUnresponsive = givenUp === 'timeout' || isLate;
    if (!call.isStreaming) evidence.creditStreams(this.#arrivals.count, now);
    evidence.addFailure(now, !!suspect);
    if (standing === 'probe') return 'probe';
    if (!suspect) {
      outage?.failed();
      if (this.#isUnresponsive) outage?.limitAt(now)?.timedOut(call, now);
      return this.#reasonToOpen(call, report);
    }
    this.#objection = 'they have something in common, and the calls that differ succeed';
    const failures = suspect.failures + 1;
    if (failures < MIN_FAILURES || !outlastsBlip(suspect.since, this.#trouble(call, report))) {
      return undefined;
    }
    evidence.forgive(failures);
    this.#isUnresponsive = false;
    return 'single-out';
  }

  #reasonToOpen(call: SentCall, report: Report): OpenReason | undefined {
    const isOverdue = report.stage === 'overdue';
    // Nothing at all is being answered, so no success is on its way to outweigh the failures.
    const isSilent = isOverdue && report.answeredAt <= call.sentAt;
    if (isSilent && this.#evidence.score >= MIN_FAILURES) return 'hang';
    const trouble = this.#trouble(call, report);
    for (const rule of call.rules.tripRules) {
      this.#objection = rule.objection(trouble);
      if (!this.#objection) return isOverdue ? 'hang' : this.#outage ? 'relapse' : rule.reason;
    }
    return undefined;
  }

  #trouble({ latency }: SentCall, { now, isLast }: Report): Trouble {
    const isTolerated =
      !!this.#outage?.isTolerated(now) && this.#arrivals.perSecond(now) >= LIGHT_LOAD;
    const [evidence, timedOut] = [this.#evidence, this.#isUnresponsive];
    return { evidence, now, usual: latency.usual, timedOut, isLast, isTolerated };
  }
}

/** Timeouts that follow slow answers, and a hang that follows ever slower ones, are a queue's. */
function symptomOf(reason: OpenReason, timedOut: boolean, queue: Latency['queue']): Symptom {
  if (reason === 'overload') return reason;
  if (reason === 'hang') return queue === 'rising' ? 'overload' : reason;
  if (!timedOut) return 'errors';
  return queue === 'none' ? 'timeouts' : 'overload';
}

/**
 * Whether a timeout came before the dependency usually answers, and so says nothing. If it has answered
 * nobody for several times that, the usual no longer excuses a caller that really waited.
 */
export function isImpatient({ rules, waited, latency }: SentCall, report: Report): boolean {
  if (!report.mayBeImpatient || !rules.tunesOpening || waited >= latency.usual) return false;
  return waited < MIN_WAIT || report.now - report.answeredAt < latency.leastPatience;
}
