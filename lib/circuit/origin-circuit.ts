import type { Call } from '../call/call';
import { SIGNAL } from '../call/call-options';
import { CallRunner } from '../call/call-runner';
import { describeFailure } from '../classify/describe-outcome';
import type { CircuitOptions, LayerOptions } from '../options/circuit-options';
import type { CircuitState } from '../options/circuit-state-provider';
import type { CircuitDefaults } from '../options/settings';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import type { Latency } from '../policy/latency';
import { Policy, type Closing, type Decision } from '../policy/policy';
import type { OpenReason, Seed } from '../policy/policy-status';
import type { PolicyRules, Report } from '../policy/sent-call';
import { MIN_BREAK } from '../policy/tuning';
import { check, checkOptions, CIRCUIT_NAME, DURATION_OR_ZERO } from '../support/rules';
import type { CircuitEvents, CircuitObserver } from './circuit-events';
import { CircuitGate } from './circuit-gate';
import { NO_HOST, type CircuitHost } from './circuit-setup';
import { snapshotOf, storedPhase, storedPolicy, type CircuitRecord } from './circuit-snapshot';
import type { CircuitSnapshot } from './circuit-snapshot';
import { totalsOf, type Change, type CircuitStatus, type Trigger } from './circuit-status';
import type { CircuitExplanation } from './explanation';
import { openPhase } from './opening';
import { Permit } from './permit';
import { halfOpened, isByHand, ISOLATED, leftOfBreak, NEW, wholeMs, type Cause } from './phase';
import type { Phase, Stopped } from './phase';
import { ProbeLease } from './probe-lease';

const RULES = { ...CIRCUIT_RULES, name: CIRCUIT_NAME };

/** The circuit of one dependency. It stops calls for a break when that fails, then probes it once. */
export class OriginCircuit extends CallRunner {
  /** The name that errors, events and snapshots give this circuit. */
  readonly name: string;
  /** A part's circuit shares the gate of the whole, and only its part hears of it. */
  readonly #gate: CircuitGate;
  #audience: Pick<CircuitEvents, 'observers'>;
  #policy: Policy;
  #phase = NEW;
  #lease: ProbeLease | undefined;
  #totals = totalsOf();
  /** The calls up to this one came before the totals were replaced, and stay out of them. */
  #uncounted = 0;
  #lastHandled: string | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: CircuitOptions);
  /** @internal A registry's circuit takes up its options when it is first used. */
  constructor(options: { name: string }, host: CircuitHost | CircuitGate);
  constructor(options: CircuitOptions = {}, host: CircuitHost | CircuitGate = NO_HOST) {
    super();
    if (host === NO_HOST) checkOptions(options, RULES, providerProblems(options));
    const { name = 'default', ...own } = options;
    this.name = name;
    this.#gate = 'admit' in host ? host : new CircuitGate(this, host);
    this.#audience = host.events;
    this.#policy = new Policy({ window: this.#gate.setup.window });
    own.stateProvider?.serve({ get: () => this }, name);
    if (host === NO_HOST && Object.keys(own).length > 0) this.#gate.setup.reconfigure(own);
  }

  /** `'closed'`, `'open'`, `'half-open'` or `'isolated'`. It stays `'open'` until a call probes it. */
  get state(): CircuitState {
    return this.#phase.state;
  }

  /** The class, code and status of the latest failure since the circuit last closed. */
  get lastHandled(): string | undefined {
    return this.#lastHandled;
  }

  /** The options in force: the defaults under every layer, with the latest client's or decorator's. */
  get options(): Readonly<CircuitDefaults & LayerOptions> {
    return this.#gate.setup.inForce;
  }

  /** Whether a call would be admitted now, unless it is one of a stopped part's. Asking takes nothing. */
  get available(): boolean {
    this.#gate.arrive(true);
    return this.#untilAvailable() === 0;
  }

  /** Resolves when a call would be admitted. An abort rejects it with the signal's reason. */
  async whenAvailable(options: { signal?: AbortSignal } = {}): Promise<void> {
    checkOptions(options, { signal: SIGNAL });
    if (options.signal?.aborted) throw options.signal.reason;
    while (!this.available) await this.#gate.wait(() => this.#untilAvailable(), options.signal);
  }

  /**
   * A permit for a call that is neither a promise nor an iterable. Settle it when the call ends.
   *
   * @throws BrokenCircuitError if the circuit refuses.
   */
  acquire(): Permit {
    const call = this.#gate.acquire();
    return this.#lease?.call === call ? this.#lease : new Permit(call);
  }

  /** Refuses every call until `close()`. */
  isolate(): void {
    this.steer('isolated', 'hand');
  }

  /** Ends a break or an isolation, those of its parts too, and clears the evidence. */
  close(): void {
    this.steer('closed', 'hand');
  }

  /** Starts a break of `ms` milliseconds, by default the usual one. An isolated circuit stays so. */
  open(ms?: number): void {
    if (ms !== undefined) check('ms', ms, DURATION_OR_ZERO);
    this.stop('manual', 'hand', ms);
  }

  /** Why the circuit is open, or why it is not, with what it has learnt. Asking changes nothing. */
  explain(): CircuitExplanation {
    return this.#gate.explain();
  }

  /** The circuit's state and counts, as plain JSON. */
  snapshot(): CircuitSnapshot {
    return snapshotOf(this.#gate, this.status());
  }

  /** `snapshot()`, so that a circuit can go straight into a response or a log. */
  toJSON(): CircuitSnapshot {
    return this.snapshot();
  }

  /** @internal */
  get gate(): CircuitGate {
    return this.#gate;
  }

  /** @internal */
  get phase(): Phase {
    return this.#phase;
  }

  /** @internal The latest probe's. */
  get lease(): ProbeLease | undefined {
    return this.#lease;
  }

  /** @internal */
  get latency(): Latency {
    return this.#policy.latency;
  }

  /** @internal */
  status(): CircuitStatus {
    const [phase, now] = [this.#phase, this.#age()];
    const { rules, named } = this.#gate.setup.settings;
    return Object.assign(this.#policy.status(rules, now), this.#gate.status(now), {
      now,
      phase,
      rules,
      isDryRun: !!named.observeOnly && phase.state !== 'isolated',
      retryAfter: this.#waitAt(now, rules),
      probeDueIn: phase.state === 'open' ? leftOfBreak(phase, now) : (this.#lease?.remaining ?? 0),
      totals: { ...this.#totals },
      lastHandled: this.#lastHandled,
    });
  }

  /** @internal Admits the call and gives 0, or gives the whole milliseconds to wait, which are at least `least`. */
  issue(call: Call, now: number, least: number, hasWaited: boolean): number {
    const wait = Math.max(least, this.#waitAt(this.#age(now), call.rules, call));
    const { state, reason } = this.#phase;
    const isFree = state === 'open' || this.#lease?.yieldsTo(call);
    const haste = isFree && reason !== 'manual' && !least ? call.haste : undefined;
    const goes = this.#policy.arrived(call, now, wait === 0, haste);
    if (goes && state !== 'closed') this.#beginProbe(call, wait > 0 || hasWaited);
    // `onHalfOpened` may have moved the circuit on.
    if (goes && this.state === 'closed') call.begin(now, this);
    if (call.isCurrent) return 0;
    this.#totals.refused++;
    return goes ? this.#waitAt(now, call.rules) || 1 : wait;
  }

  /** @internal */
  actOn(report: Report<Call>): Decision {
    const { call, stage, outcome, now } = report;
    const { verdict } = report.judgement;
    const phase = this.#phase;
    this.#age(now);
    const standing = call.phase !== phase ? 'past' : phase.state === 'closed' ? 'closed' : 'probe';
    const decision = this.#policy.reported(report, standing);
    const counted = decision === 'void' || verdict === 'ignore' ? 'ignored' : verdict;
    if (stage === 'end' && call.number > this.#uncounted) this.#totals[counted]++;
    if (counted === 'failure' && outcome && standing !== 'past') {
      this.#lastHandled = describeFailure(outcome, call, stage === 'overdue');
    }
    if (phase !== this.#phase || decision === 'single-out') return decision;
    if (decision || standing === 'probe') this.#follow(decision, report);
    if (standing === 'past' || counted === 'ignored') return decision;
    for (const observer of this.#audience.observers) observer.judged?.(this, report);
    return decision;
  }

  /** @internal Stops calls for `ms`, or for the usual break. */
  stop(reason: OpenReason, by: Trigger, ms?: number): void {
    if (this.state === 'isolated') return;
    const change = this.#change(by);
    const phase = openPhase({ reason, ms }, change, this.#gate.events);
    // The generator is the user's, and may have moved the circuit itself.
    if (change.before.phase === this.#phase) this.#enter(phase, change);
  }

  /** @internal Lets calls out again. */
  resume(closing: Closing, by: Trigger): void {
    if (typeof by === 'string' && isByHand(by)) this.#gate.closeParts();
    const change = this.#change(by);
    this.#policy.closed(closing, change.settings.rules, change.before.now);
    if (closing !== 'as-it-was') this.#lastHandled = undefined;
    this.#enter(this.state === 'closed' ? this.#phase : { state: 'closed' }, change);
  }

  /** @internal Isolates or closes it by hand, in this process or another. */
  steer(to: 'isolated' | 'closed', cause: Cause): void {
    for (const observer of this.#audience.observers) observer.steered?.(this, to, cause);
    const byControl = cause === 'control' || cause === 'attachment';
    const isNews = this.state !== 'isolated' || (this.#phase.byControl && !byControl);
    if (to === 'closed') this.resume('afresh', cause);
    else if (isNews) this.#enter({ ...ISOLATED, byControl }, this.#change(cause));
  }

  /** @internal Silently moves the next probe to `ms` from now, for a fleet's turns. */
  moveProbe(ms: number): void {
    const [phase, until] = [this.#phase, this.#age() + ms];
    if (phase.state === 'open') {
      const shortened = until < phase.until && { duration: ms, spread: 0, askedFor: 0 };
      this.#phase = { ...phase, ...shortened, until, isShared: true };
    } else this.#lease?.expireAfter(ms);
    this.#gate.review();
  }

  /** @internal A circuit for a part, which starts from `seed`. */
  divide(seed: Omit<Seed, 'window'>, observer: CircuitObserver): OriginCircuit {
    const part = new OriginCircuit({ name: this.name }, this.#gate);
    part.#audience = { observers: [observer] };
    part.#policy = new Policy({ ...seed, window: this.#gate.setup.window }, this.#gate.now());
    [part.#totals, part.#lastHandled] = [this.#totals, this.#lastHandled];
    return part;
  }

  /** @internal */
  refit(isFirst: boolean): void {
    const { window } = this.#gate.setup;
    const { window: present, now } = this.status();
    const isReshaped = present.size !== window.size || present.duration !== window.duration;
    if (isReshaped) this.#policy = new Policy({ ...this.#policy.save(now), window }, now);
    if (isFirst) for (const observer of this.#audience.observers) observer.adopted?.(this);
    this.#gate.review();
  }

  /** @internal */
  save(): CircuitRecord {
    const halfOpenAttempts = this.#phase.failedProbes ?? 0;
    return { ...this.snapshot(), halfOpenAttempts, ...this.#policy.save(this.#gate.now()) };
  }

  /** @internal Silently puts the circuit where a stored one stood `age` ms ago, or makes it as new. */
  load(record?: CircuitRecord, age = 0): void {
    this.#gate.startOver(!record);
    const change = this.#change('restore');
    const savedAt = change.before.now - age;
    this.#policy = record
      ? storedPolicy(record, savedAt)
      : new Policy({ window: this.#gate.setup.window });
    this.#totals = totalsOf(record?.totals);
    this.#uncounted = change.before.calls;
    this.#lastHandled = record?.lastHandled;
    if (!record || !this.#phase.byControl) this.#phase = storedPhase(record, savedAt);
    this.#enter(this.#phase, change);
  }

  /** Whole milliseconds until a call may be admitted: 0 if it would be now. It takes nothing. */
  #waitAt(now: number, rules: PolicyRules, call?: Call): number {
    const phase = this.#phase;
    if (phase.state === 'closed') return this.#policy.untilRoom(rules, now);
    if (phase.state !== 'half-open') return leftOfBreak(phase, now, call);
    const verdictWithin = rules.tunesBreaks ? MIN_BREAK : rules.fixedBreak;
    return wholeMs(Math.min(this.#lease?.remaining ?? 0, verdictWithin));
  }

  #untilAvailable(): number {
    const { named, rules } = this.#gate.setup.settings;
    return named.observeOnly && this.state !== 'isolated' ? 0 : this.#waitAt(this.#age(), rules);
  }

  /** Lets the time take effect on the policy, and returns it. */
  #age(now = this.#gate.now()): number {
    const outage = this.#policy.age(now);
    if (outage) for (const it of this.#audience.observers) it.outageEnded?.(this, outage);
    return now;
  }

  #change(by: Trigger): Change {
    const before = this.status();
    const own = { settings: this.#gate.setup.settings, context: { name: this.name } };
    if (typeof by === 'string') return { cause: by, ...own, before };
    return { cause: 'call', settings: by.call.settings, context: by.call.context, before, ...by };
  }

  /** The probe's slot is taken before anyone hears, so that a callback's own call cannot take it. */
  #beginProbe(call: Call, isEarly: boolean): void {
    const change = this.#change({ call });
    const { phase, now } = change.before;
    if (phase.state === 'open') this.#phase = halfOpened(phase, now);
    call.begin(now, this);
    this.#lease = new ProbeLease(call, this.#gate.setup.clock, change.before, isEarly);
    for (const observer of this.#audience.observers) observer.probing?.(this);
    if (phase.state === 'open') this.#enter(this.#phase, change);
  }

  #follow(decision: Exclude<Decision, 'single-out'>, report: Report<Call>): void {
    const phase = this.#phase;
    if (decision === 'acquit') {
      if (phase.reason !== 'manual') this.resume('acquittal', report);
    } else if (decision && decision !== 'void' && decision !== 'pass') this.stop(decision, report);
    else if (phase.state === 'half-open') {
      // Others in the fleet may have seen a hang, so a cancelled probe proves nothing there.
      const isInVain = phase.isShared && report.judgement.ending === 'cancellation';
      if (decision === 'pass' && !isInVain) this.#passProbe(phase, report);
      else if (this.#lease?.call === report.call) this.#lease.expireAfter(0);
    }
  }

  #passProbe(phase: Stopped, report: Report<Call>): void {
    const successes = (phase.successes ?? 0) + 1;
    const { successThreshold = 1 } = report.call.settings.named;
    if (successes < successThreshold) this.#enter({ ...phase, successes }, this.#change(report));
    // A break by hand was no sign of trouble, so no probation follows it.
    else if (phase.reason === 'manual') this.resume('afresh', report);
    else if (report.acquits) this.resume('acquittal', report);
    else this.resume({ failedProbes: phase.failedProbes, held: this.status().held }, report);
  }

  /** Every transition sets the phase first, and tells users after. */
  #enter(phase: Phase, change: Change): void {
    const isStop = phase !== this.#phase && (phase.state === 'open' || phase.state === 'isolated');
    if (isStop) this.#policy.opened(phase.reason, this.state === 'closed', change.before.now);
    this.#phase = phase;
    if (phase !== this.#lease?.call.phase) this.#lease = undefined;
    const transition = { ...change, after: this.status() };
    for (const observer of this.#audience.observers) observer.changed?.(this, transition);
    this.#gate.review();
  }
}
