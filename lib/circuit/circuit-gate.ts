import type { Admission, CallTerms, Gate } from '../call/gate';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { failedToConnect } from '../classify/recognise';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { IsolatedCircuitError } from '../errors/isolated-circuit-error';
import { TimeoutError } from '../errors/timeout-error';
import { NO_LAYER, type CallerLayer } from '../options/caller-layer';
import { Route } from '../parts/routes';
import { scatter } from '../policy/breaks';
import type { Latency } from '../policy/latency';
import { BLIP, MIN_WAIT, PROBATION } from '../policy/tuning';
import { monotonicClock } from '../support/clock';
import { Call, type CallReport } from './call';
import { CallsInFlight } from './calls-in-flight';
import type { CircuitEvents } from './circuit-events';
import { CircuitParts } from './circuit-parts';
import { CircuitSetup, type SetupHost, type SetupOwner } from './circuit-setup';
import type { PartSnapshot } from './circuit-snapshot';
import type { Cause, Trigger } from './command';
import { DryRun, type DryRunTotals } from './dry-run';
import type { GatedCircuit, Part, Whole } from './part';
import { Permit, type PermitIssuer } from './permit';
import { isBorneOut } from './phase';
import { ProbeLease } from './probe-lease';
import { Waiters } from './waiters';

const TOO_SLOW = 'The call went unanswered for too long';

/**
 * Where a dependency's calls come in, and their permits report. It finds the circuit that a call belongs
 * to, the whole's or a part's, keeps it while it waits for a probe, and follows it while it is in flight.
 */
export class CircuitGate implements Gate, PermitIssuer {
  readonly setup: CircuitSetup;
  readonly events: CircuitEvents;
  readonly #whole: Whole;
  readonly #inFlight = new CallsInFlight();
  #calls = 0;
  #routes: Route | undefined;
  /** Absent while all is well, so that no traits are read. */
  #parts: CircuitParts | undefined;
  #waiters: Waiters | undefined;
  #dryRun: DryRun | undefined;

  constructor(whole: Whole & SetupOwner, host: SetupHost) {
    this.#whole = whole;
    this.setup = new CircuitSetup(whole, host);
    this.events = host.events;
  }

  get name(): string {
    return this.#whole.name;
  }

  /** What it adds to a circuit's status. */
  status(now: number): ReturnType<CallsInFlight['status']> & { calls: number; held: number } {
    const held = this.#waiters?.size ?? 0;
    return Object.assign(this.#inFlight.status(now), { calls: this.#calls, held });
  }

  parts(): PartSnapshot[] {
    return this.#parts?.snapshots(this.setup.clock.now()) ?? [];
  }

  /** Whether the failures may be a part's: a route that has just worked has had none of them. */
  mayBePartial(): boolean {
    const [suspects, since] = [this.#parts?.suspects, this.setup.clock.now() - PROBATION];
    const isSpared = (it: Latency): boolean => it.answeredAt > since && !!suspects?.hasSpared(it);
    return !!this.#routes?.latencies().some(isSpared);
  }

  dryRun(): DryRunTotals | undefined {
    if (this.setup.settings.named.observeOnly) this.#dryRun ??= new DryRun();
    return this.#dryRun?.totals;
  }

  admit(
    context: CircuitContext,
    layer: CallerLayer,
    terms: CallTerms,
  ): Admission | Promise<Admission> {
    const call = this.#arrive(context, layer, terms);
    const now = this.look();
    const part = this.#partOf(call, now);
    return this.#untilVerdict(call, part, now) > 0
      ? this.#admitAfterVerdict(call, part, terms)
      : this.#admit(call, part, now, false);
  }

  /** A call that has no terms, and cannot wait. */
  acquire(): Permit | BrokenCircuitError {
    const call = this.#arrive({ name: this.name }, NO_LAYER, undefined);
    return this.#admit(call, undefined, this.look(), false);
  }

  /** With no timers, this is where time takes effect on the calls in flight. Returns the time. */
  look(isOnlyAsked = false): number {
    const now = this.#lookForSlowCalls();
    const overdue = this.#inFlight.takeOverdue(now, isOnlyAsked);
    if (overdue) this.#countAsSlow(overdue, 'overdue', now);
    return now;
  }

  /** Resolves when `remaining` gives 0. It is asked again after whatever may have changed its answer. */
  wait(remaining: () => number, signal: AbortSignal | undefined): Promise<void> {
    return (this.#waiters ??= new Waiters(this.setup.clock)).until(remaining, signal);
  }

  review(): void {
    this.#waiters?.review();
  }

  /** The milliseconds until a call of no part would be admitted. */
  untilAvailable(): number {
    const { isDryRun, retryAfter } = this.#whole.status();
    return isDryRun ? 0 : retryAfter;
  }

  /** What is behind a change that no call caused. */
  triggerFor(cause: Cause): Trigger {
    return { cause, settings: this.setup.settings, context: { name: this.name } };
  }

  closeParts(): void {
    const parts = this.#parts;
    this.#parts = undefined;
    parts?.clear();
  }

  /** Silently forgets what is not stored. A reset also forgets the callers' options. */
  startOver(isReset: boolean): void {
    this.setup.startOver(isReset);
    this.#parts = this.#routes = this.#dryRun = undefined;
  }

  /** The verdict on a call that counts only through another. */
  judge(outcome: Outcome, context: CircuitContext, layer: CallerLayer): Judgement {
    const call = new Call(0, this, this.setup.settingsFor(layer), context, undefined);
    return call.settings.classifier.judge(outcome, call);
  }

  // What permits ask and tell.

  mayRetry(call: Call): boolean {
    const { state } = this.#whole;
    if (call.settings.named.observeOnly) return state !== 'isolated';
    const isPartStopped = (this.#parts?.find(call)?.circuit.state ?? 'closed') !== 'closed';
    return state === 'closed' && call.phase?.state === 'closed' && !isPartStopped;
  }

  sent(call: Call, now = this.setup.clock.now()): void {
    if (!call.admitter || call.isWaiting) return;
    call.send(now);
    this.#inFlight.add(call);
  }

  answered(call: Call, isHeard: boolean): number {
    const now = this.#lookForSlowCalls();
    this.#inFlight.answer(call, now, isHeard);
    this.#waiters?.review();
    return now;
  }

  judged(call: Call, stage: 'head' | 'end', judgement: Judgement, outcome?: Outcome): void {
    const isCancelled = judgement.ending === 'cancellation';
    const isHeard = judgement.ending === 'answer' || judgement.ending === 'trouble';
    const now = this.answered(call, isHeard && !!call.admitter);
    if (!call.admitter) {
      const verdict = isCancelled ? undefined : judgement.verdict;
      if (!call.isCounted) this.#dryRun?.ended(verdict, now - call.admittedAt);
      call.counted();
      return;
    }
    const { rules, latency, waited } = call;
    const mayBeSlow = call.isTimed && !call.isStreaming;
    const limit = rules.slowAfter ?? (isCancelled && rules.seesHangs ? latency.patience : Infinity);
    if (mayBeSlow && waited >= limit) this.#countAsSlow([call], 'end', now);
    if (call.isCounted) return;

    const wasProbe = call.isCurrent && call.phase?.state === 'half-open';
    this.#report(call, stage, judgement, outcome, now);
    if (stage === 'head') call.stream(wasProbe);
    // A call that was given up after a real wait has still had no answer.
    const isMissed = isCancelled && mayBeSlow && judgement.verdict !== 'failure' && rules.seesHangs;
    if (isMissed && call.isWatched && waited >= Math.max(MIN_WAIT, latency.usual)) {
      call.abandon();
      this.#inFlight.add(call);
    }
  }

  #arrive(context: CircuitContext, layer: CallerLayer, terms: CallTerms | undefined): Call {
    const settings = this.setup.use(layer);
    return new Call(++this.#calls, this, settings, context, terms);
  }

  #partOf(call: Call, now: number): Part | undefined {
    return call.rules.tunesOpening ? this.#parts?.route(call, now) : undefined;
  }

  /** While the whole is stopped, so are its parts. */
  #circuitOf(part: Part | undefined): GatedCircuit {
    return part && this.#whole.state === 'closed' ? part.circuit : this.#whole;
  }

  /** For how much longer a call should wait for the probe that is out. */
  #untilVerdict(call: Call, part: Part | undefined, now: number): number {
    return call.settings.named.observeOnly ? 0 : (this.#circuitOf(part).lease?.holdsFor(now) ?? 0);
  }

  async #admitAfterVerdict(
    call: Call,
    part: Part | undefined,
    terms: CallTerms,
  ): Promise<Admission> {
    const { clock } = this.setup;
    const untilVerdict = (): number => this.#untilVerdict(call, part, clock.now());
    // On the timers' clock as well, so that the wait ends even if the circuit's own stands still.
    const giveUpAt = monotonicClock.now() + Math.min(untilVerdict(), terms.timeout || Infinity);
    const remaining = (): number => Math.min(untilVerdict(), giveUpAt - monotonicClock.now());
    while (remaining() > 0) {
      await this.wait(remaining, terms.signal);
      part = this.#partOf(call, clock.now());
    }
    return this.#admit(call, part, this.look(), true);
  }

  #admit(
    call: Call,
    part: Part | undefined,
    now: number,
    hasWaited: boolean,
  ): Permit | BrokenCircuitError {
    const circuit = this.#circuitOf(part);
    const isOfWhole = circuit === this.#whole;
    const isStopped = circuit.state !== 'closed';
    const latency = call.hasRoute
      ? call.routeFrom((this.#routes ??= new Route())).latency
      : undefined;
    const mayDiffer = isStopped && latency && !part && call.rules.tunesOpening;
    const isUnlike = mayDiffer && this.#parts?.isUnlike(call, latency);
    const wait = circuit.issue(call, now, {
      latency,
      haste: isUnlike ? 'unlike' : isStopped && followsGesture() ? 'gesture' : undefined,
      least: part && isOfWhole ? (this.#parts?.yieldFor(now) ?? 0) : 0,
      hasWaited,
    });
    if (wait > 0) return this.#refuse(call, circuit, wait, isOfWhole ? undefined : part);
    this.sent(call, now);
    const { lease } = circuit;
    return lease?.call === call
      ? new ProbeLease(this, lease, this.setup.clock)
      : new Permit(this, call);
  }

  #refuse(
    call: Call,
    { phase }: GatedCircuit,
    wait: number,
    part?: Part,
  ): Permit | BrokenCircuitError {
    const spread = phase.state === 'open' ? phase.break.spread * scatter(call.number) : 0;
    const error =
      wait === Infinity
        ? new IsolatedCircuitError(this.name)
        : new BrokenCircuitError(this.name, wait + Math.floor(spread));
    error.issuedBy(this, isBorneOut(phase), part?.names);
    const { context, settings } = call;
    if (wait === Infinity || !settings.named.observeOnly) {
      this.events.emit('refused', { context, error });
      return error;
    }
    (this.#dryRun ??= new DryRun()).refused();
    this.events.emit('refused', { context, error, dryRun: true });
    call.begin(this.setup.clock.now());
    return new Permit(this, call);
  }

  #lookForSlowCalls(): number {
    const now = this.setup.clock.now();
    const slow = this.#inFlight.look(now);
    if (slow) this.#countAsSlow(slow, 'end', now);
    return now;
  }

  /** Reports timeouts, unless a call's options say that those are no failures. At the `end` they count so too. */
  #countAsSlow(calls: Call[], stage: 'overdue' | 'end', now: number): void {
    for (const call of calls) {
      if (stage === 'end' ? call.isCounted : !call.isWatched) continue;
      const outcome = { type: 'error', error: new TimeoutError(TOO_SLOW) } as const;
      const judgement = call.settings.classifier.judge(outcome, call);
      const isFailure = judgement.verdict === 'failure';
      call.foundSlow(isFailure && stage === 'overdue');
      if (isFailure) this.#report(call, stage, judgement, outcome, now, true);
    }
  }

  #report(
    call: Call,
    stage: CallReport['stage'],
    judgement: Judgement,
    outcome: Outcome | undefined,
    now: number,
    isSlow = false,
  ): void {
    const { verdict, ending } = judgement;
    const report: CallReport = {
      stage,
      verdict,
      givenUp: ending === 'timeout' || ending === 'cancellation' ? ending : undefined,
      now,
      answeredAt: this.#inFlight.answeredAt,
      isLast: verdict !== 'success' && !this.#inFlight.hasCompany(call),
      mayBeImpatient: ending === 'timeout' && !isSlow && mayBeImpatient(call, outcome),
      judgement,
      outcome,
    };
    if (stage === 'end') call.counted();
    const parts = call.rules.tunesOpening ? this.#partsFor(call, report) : undefined;
    const decision = parts ? parts.report(call, report) : call.admitter?.actOn(call, report);
    this.#waiters?.review();
    if (stage !== 'end' || !this.events.hearsCalls) return;
    const [context, duration] = [call.context, now - call.admittedAt];
    const counted = decision === 'void' ? 'ignore' : verdict;
    this.events.emit('settled', { context, outcome, verdict: counted, duration });
  }

  /** Calls are compared from a failure on, and while one is kept waiting, which may turn out to be one. */
  #partsFor(call: Call, { verdict, now }: CallReport): CircuitParts | undefined {
    const isTrouble = verdict === 'failure' || this.#inFlight.oldestFor(now) > BLIP;
    if (isTrouble && (call.hasRoute || call.hasTimeout))
      this.#parts ??= new CircuitParts(this.#whole);
    else if (!isTrouble && this.#parts?.isEmpty) this.#parts = undefined;
    return this.#parts;
  }
}

/** A caller that can be told apart by its `timeout` becomes a part. A failure to connect is never its doing. */
function mayBeImpatient(call: Call, outcome: Outcome | undefined): boolean {
  if (call.isStreaming || (call.hasTimeout && call.hasRoute)) return false;
  return outcome?.type === 'error' && !failedToConnect(outcome.error);
}

/** In a browser, whether a user has just clicked or typed. */
function followsGesture(): boolean {
  return (
    (globalThis.navigator as Partial<Navigator> | undefined)?.userActivation?.isActive === true
  );
}
