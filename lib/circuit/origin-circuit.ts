import { checkCall, SIGNAL, type ExecuteOptions } from '../call/call-options';
import type { Admission, CallTraits } from '../call/gate';
import { guardedCall } from '../call/guarded-call';
import { guardedStream, STREAM_RULES } from '../call/guarded-stream';
import type { StreamOptions, StreamSource } from '../call/guarded-stream';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { IsolatedCircuitError } from '../errors/isolated-circuit-error';
import type { CircuitState } from '../options/attachments';
import { NO_LAYER, type CallerLayer } from '../options/caller-layer';
import type { CircuitOptions, LayerOptions } from '../options/circuit-options';
import type { CircuitDefaults } from '../options/defaults';
import { Settings } from '../options/settings';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { fixedBreak, lengthened, type Break } from '../policy/breaks';
import { Health, type HealthView } from '../policy/health';
import type { OpenReason } from '../policy/policy';
import { monotonicClock, type Clock } from '../support/clock';
import type { Link } from '../support/linked-list';
import { rejectLater } from '../support/reject-later';
import { CIRCUIT_NAME, DURATION_OR_ZERO } from '../support/rules';
import { problemsIn, problemsWith, rejectProblems } from '../support/rules';
import { chooseBreak } from './choose-break';
import { StandaloneHost, type CircuitHost } from './circuit-host';
import { CircuitSetup } from './circuit-setup';
import { emptyTotals, snapshotOf, storedPhase } from './circuit-snapshot';
import type { CircuitRecord, CircuitSnapshot, CircuitTotals } from './circuit-snapshot';
import { describeFailure } from './describe-failure';
import { judgeAsTimeout } from './judge-as-timeout';
import { Permit, type PermitTerms } from './permit';
import { failedProbesOf, isSharedOutage, type HalfOpen, type Open, type Phase } from './phase';
import { ProbeLease } from './probe-lease';
import { SlowCallWatch } from './slow-call-watch';
import { scatteredWait, timeToAdmission } from './time-to-admission';
import { eventOf, type Cause, type Trigger } from './trigger';
import { Waiters } from './waiters';

const RULES = { ...CIRCUIT_RULES, name: CIRCUIT_NAME };
const NO_OPTIONS = {};
const DEFAULT_SETTINGS = new Settings();
/** No transition leads back to this very phase, so new circuits can share it. */
const NEW: Phase = { state: 'closed' };

/** The circuit of one dependency. It stops calls for a break when that fails, then probes it once. */
export class OriginCircuit {
  /** The name that errors, events and snapshots give this circuit. */
  readonly name: string;
  readonly #host: CircuitHost;
  readonly #setup: CircuitSetup;
  /** The settings whose window, clock and control are in place. */
  #applied: Settings | undefined;
  #clock: Clock;
  #lastReading = 0;
  #phase = NEW;
  #health: Health;
  #totals = emptyTotals();
  #lastHandled: string | undefined;
  #admitted = 0;
  /** The calls up to this one were admitted before the totals were replaced, and stay out of them. */
  #uncounted = 0;
  /** The latest probe. */
  #lease: ProbeLease | undefined;
  #slowCalls: SlowCallWatch<Permit> | undefined;
  #waiters: Waiters | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: CircuitOptions);
  /** @internal A registry's circuit. It takes up its options when it is first used. */
  constructor(options: { name: string }, host: CircuitHost);
  constructor(options: CircuitOptions = NO_OPTIONS, host?: CircuitHost) {
    if (!host) rejectProblems(layerProblems(options, RULES));
    const { name = 'default', ...layer } = options;
    const own = Object.keys(layer).length > 0 ? layer : undefined;
    this.name = name;
    this.#host = host ?? new StandaloneHost(this, DEFAULT_SETTINGS.with(own));
    this.#setup = new CircuitSetup(this.#host.settings, this.#host.overrideOf(name));
    this.#clock = this.#setup.clock;
    this.#health = new Health(this.#setup.window);
    own?.stateProvider?.serve(this.#host, name);
    if (!host) this.#apply(undefined);
  }

  /** `'closed'`, `'open'`, `'half-open'` or `'isolated'`. It stays `'open'` until a call probes it. */
  get state(): CircuitState {
    return this.#phase.state;
  }

  /** Whether a call would be admitted now. Asking takes nothing, not even the probe. */
  get available(): boolean {
    const { settings } = this;
    this.#noticeOverdue(this.now(), settings, { name: this.name });
    return this.#untilAvailable(settings) === 0;
  }

  /** The class, code and status of the latest failure since the circuit last closed. */
  get lastHandled(): string | undefined {
    return this.#lastHandled;
  }

  /** The options in force: the defaults under every layer, with the latest client's or decorator's. */
  get options(): Readonly<CircuitDefaults & LayerOptions> {
    return this.#setup.inForce;
  }

  /** Runs `fn` if the circuit admits it, and counts how it ends. Never throws: it rejects. */
  execute<Result, Fallback = never, Data = unknown>(
    fn: (context: CircuitContext<Data>) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback, Data>,
  ): Promise<Result | Fallback> {
    try {
      checkCall(fn, options);
    } catch (error) {
      return rejectLater(error);
    }
    return guardedCall(this, NO_LAYER, fn, options ?? NO_OPTIONS);
  }

  /** `fn` behind `execute`, called with the wrapper's own arguments and `this`. */
  wrap<This, Args extends unknown[], Result, Fallback = never>(
    fn: (this: This, ...args: Args) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback>,
  ): (this: This, ...args: Args) => Promise<Result | Fallback> {
    checkCall(fn, options);
    const fixed = { ...options };
    const call = (self: This, args: Args): Promise<Result | Fallback> =>
      guardedCall(this, NO_LAYER, () => fn.apply(self, args), fixed);
    return function (...args) {
      return call(this, args);
    };
  }

  /** Guards the async iterable that `fn` gives, from its first `next()` to its end. */
  stream<Item, Data = unknown>(
    fn: StreamSource<Item, Data>,
    options?: StreamOptions<Item, Data>,
  ): AsyncGenerator<Item, void, undefined> {
    checkCall(fn, options, STREAM_RULES);
    return guardedStream(this, NO_LAYER, fn, { ...options });
  }

  /**
   * A permit for a call that is neither a promise nor an iterable. Settle it when the call ends.
   *
   * @throws BrokenCircuitError if the circuit refuses.
   */
  acquire(): Permit {
    const permit = this.#admit({ name: this.name }, this.#use(NO_LAYER), undefined);
    if (permit instanceof Error) throw permit;
    return permit;
  }

  /** Resolves when a call would be admitted. An abort rejects it with the signal's reason. */
  async whenAvailable(options: { signal?: AbortSignal } = NO_OPTIONS): Promise<void> {
    rejectProblems(problemsIn(options, { signal: SIGNAL }));
    if (options.signal?.aborted) throw options.signal.reason;
    while (!this.available) await this.#wait(() => this.#untilAvailable(this.settings), options);
  }

  /** Refuses every call until `close()`. */
  isolate(): void {
    this.isolateFor('hand');
  }

  /** Ends a break or an isolation, and clears the evidence. */
  close(): void {
    this.closeFor('hand');
  }

  /** Starts a break of `ms` milliseconds, by default the usual one. An isolated circuit stays so. */
  open(ms?: number): void {
    if (ms !== undefined) rejectProblems(problemsWith('ms', ms, DURATION_OR_ZERO));
    this.openFor('hand', ms);
  }

  /** The circuit's state and counts, as plain JSON. */
  snapshot(): CircuitSnapshot {
    const now = this.now();
    this.#health.evidence.expire(now);
    return snapshotOf(this, this.settings.policy.limit(this.#health, now));
  }

  /** `snapshot()`, so that a circuit can go straight into a response or a log. */
  toJSON(): CircuitSnapshot {
    return this.snapshot();
  }

  // What the library's other parts may read.

  /** @internal */
  get phase(): Phase {
    return this.#phase;
  }

  /** @internal */
  get health(): HealthView {
    return this.#health;
  }

  /** @internal */
  get totals(): Readonly<CircuitTotals> {
    return this.#totals;
  }

  /** @internal The number of the latest permit. */
  get admitted(): number {
    return this.#admitted;
  }

  /** @internal The settings for a change that no call caused. */
  get settings(): Settings {
    return this.#setup.settingsFor(this.#setup.latest);
  }

  /** @internal */
  now(): number {
    return (this.#lastReading = this.#clock.now());
  }

  /** @internal */
  get lastReading(): number {
    return this.#lastReading;
  }

  /** @internal Whole milliseconds until a call may be admitted: 0 if one would be now. It takes nothing. */
  retryAfter({ policy } = this.settings, now = this.now(), kind = 0): number {
    const standing = { phase: this.#phase, health: this.#health, lease: this.#lease };
    return timeToAdmission(standing, policy, now, kind);
  }

  /** @internal The break that an opening would get now. */
  nextBreak(trigger = this.#trigger('hand'), failedProbes = failedProbesOf(this.#phase)): Break {
    return chooseBreak(trigger, failedProbes, this.#health, this.#host.events, this.now());
  }

  /** @internal */
  save(): CircuitRecord {
    const halfOpenAttempts = failedProbesOf(this.#phase);
    return { ...this.snapshot(), halfOpenAttempts, ...this.#health.save(this.now()) };
  }

  /** @internal Sends an error that no caller is told of to the `error` listeners. */
  report(context: CircuitContext, error: unknown): void {
    this.#host.events.report(context, error);
  }

  // Options.

  /** @internal Takes up a change in the host's layers, or replaces the circuit's own options. */
  reconfigure(own?: LayerOptions): void {
    const setup = this.#setup;
    const before = setup.base.named.manualControl;
    setup.rebase(this.#host.settings, this.#host.overrideOf(this.name), own);
    if (setup.base.named.manualControl !== before) before?.detach(this);
    this.#apply(setup.latest);
    this.#waiters?.review();
  }

  /** @internal Takes up a caller's window, clock and control before its first call. It displaces nobody. */
  expect(layer: CallerLayer): void {
    if (!this.#setup.latest && layer !== NO_LAYER) this.#setup.setLatest(layer);
    this.#apply(layer);
  }

  /** The settings for a call, whose caller becomes the latest. */
  #use(layer: CallerLayer): Settings {
    const settings = this.#setup.settingsFor(layer);
    this.#setup.setLatest(layer);
    if (settings !== this.#applied) this.#apply(layer);
    return settings;
  }

  #apply(layer: CallerLayer | undefined): void {
    const setup = this.#setup;
    const isFirst = !this.#applied;
    this.#applied = setup.settingsFor(layer);
    const disagreement = layer && setup.claim(this.name, layer);
    this.#health.evidence.reshape(setup.window);
    if (setup.clock !== this.#clock) this.#moveTo(setup.clock);
    if (disagreement) this.report({ name: this.name }, disagreement);
    setup.base.named.manualControl?.attach(this, this.#host);
    layer?.options.manualControl?.attach(this, this.#host);
    if (isFirst) for (const observer of this.#host.observers) observer.adopted?.(this);
  }

  /** What is left of the break, the lease and the window carries over to the other clock. */
  #moveTo(clock: Clock): void {
    const [phase, before] = [this.#phase, this.now()];
    this.#clock = clock;
    const after = this.now();
    this.#slowCalls = undefined;
    this.#health = Health.restore(this.#health.save(before), after);
    this.#lease?.shift(after - before);
    if (phase.state === 'open') this.#phase = { ...phase, until: phase.until + after - before };
  }

  // Admitting a call.

  /** @internal */
  admit(
    context: CircuitContext,
    layer: CallerLayer,
    traits: CallTraits,
  ): Admission | Promise<Admission> {
    const settings = this.#use(layer);
    return this.#phase.state === 'half-open' && this.#untilVerdict(settings) > 0
      ? this.#admitAfterVerdict(context, settings, traits)
      : this.#admit(context, settings, traits);
  }

  /** A call with no `traits` comes from `acquire()`. */
  #admit(
    context: CircuitContext,
    settings: Settings,
    traits: CallTraits | undefined,
  ): Permit | BrokenCircuitError {
    const health = this.#health;
    const isSampled = health.arrive();
    const now = isSampled || this.#timesEveryCall(settings) ? this.now() : undefined;
    if (now !== undefined) this.#noticeOverdue(now, settings, context);
    const kind = (isSampled && traits?.kindOf?.(context, traits.timeout)) || 0;
    const wait = now === undefined ? 0 : this.retryAfter(settings, now, kind);
    const number = ++this.#admitted;
    const terms = { context, settings, health, kind, number, isWatched: !!traits };
    const permit = wait > 0 ? undefined : this.#issue(terms);
    if (!permit) return this.#refuse(terms, wait || this.retryAfter(settings));
    permit.start(now);
    return permit;
  }

  #timesEveryCall({ policy }: Settings): boolean {
    const isWatching = policy.slowAfter !== undefined || this.#slowCalls !== undefined;
    return isWatching || this.#phase.state !== 'closed' || this.#host.events.timesCalls;
  }

  /** Gives nothing if `onHalfOpened` has stopped calls again. */
  #issue(terms: PermitTerms): Permit | undefined {
    const phase = this.#phase;
    if (phase.state === 'open' || phase.state === 'half-open') {
      const lease = this.#beginProbe(phase, terms);
      if (lease.phase === this.#phase) return lease;
    }
    return this.#phase.state === 'closed' ? new Permit(this, terms) : undefined;
  }

  #refuse(terms: PermitTerms, wait: number): Permit | BrokenCircuitError {
    const { context, settings, kind } = terms;
    const isIsolated = wait === Infinity;
    const error = isIsolated
      ? new IsolatedCircuitError(this.name)
      : new BrokenCircuitError(this.name, scatteredWait(wait, this.#phase, this.#totals.refused));
    this.#totals.refused++;
    this.#health.turnedAway(kind, this.now());
    error.issuedBy(this, failedProbesOf(this.#phase) > 0);
    this.#host.events.emit('refused', { context, error });
    return isIsolated || !settings.named.observeOnly ? error : new Permit(this, terms);
  }

  async #admitAfterVerdict(
    context: CircuitContext,
    settings: Settings,
    traits: CallTraits,
  ): Promise<Admission> {
    // On the timers' clock as well, so that the wait ends even if the circuit's own stands still.
    const giveUpAt =
      monotonicClock.now() + Math.min(this.#untilVerdict(settings), traits.timeout || Infinity);
    const remaining = (): number =>
      Math.min(this.#untilVerdict(settings), giveUpAt - monotonicClock.now());
    while (remaining() > 0) await this.#wait(remaining, traits);
    return this.#admit(context, settings, traits);
  }

  /** For how much longer a call should wait for the probe that is out. */
  #untilVerdict({ named }: Settings): number {
    const phase = this.#phase;
    if (phase.state !== 'half-open' || named.observeOnly) return 0;
    return Math.min(
      (this.#health.outage?.holdsCallsUntil ?? 0) - this.now(),
      this.#lease?.remaining ?? 0,
    );
  }

  /** For a call of any kind, so that whoever has waited for this is not refused at once. */
  #untilAvailable(settings: Settings): number {
    const isDryRun = settings.named.observeOnly && this.#phase.state !== 'isolated';
    return isDryRun ? 0 : this.retryAfter(settings, this.now(), this.#health.kinds?.lastFailed);
  }

  #wait(remaining: () => number, { signal }: CallTraits): Promise<void> {
    return (this.#waiters ??= new Waiters(() => this.#clock)).until(remaining, signal);
  }

  /** With no timers, this is where time takes effect: on slow calls, a probation and a hang. */
  #noticeOverdue(now: number, settings: Settings, context: CircuitContext): void {
    this.countSlowCalls(now);
    this.#age(now);
    if (this.#phase.state !== 'closed' || !this.#health.noticeHang(now)) return;

    // The call that notices is not one of those that hang, but its options say whether a timeout counts.
    const call = { context, settings, circuit: this, report: this.report.bind(this, context) };
    const { outcome } = judgeAsTimeout(call, 'Calls have gone unanswered for too long') ?? {};
    if (!outcome) return;
    this.#health.unheard();
    this.#lastHandled = describeFailure(outcome, settings, call);
    this.#trip({ cause: 'call', settings, context, outcome }, 'hang');
  }

  #age(now: number): void {
    if (this.#health.age(now)) for (const it of this.#host.observers) it.outageEnded?.(this);
  }

  // What permits tell the circuit.

  /** @internal */
  watch(permit: Permit, now: number, ms: number): Link {
    return (this.#slowCalls ??= new SlowCallWatch()).add(permit, now, ms);
  }

  /** @internal */
  countSlowCalls(now: number): void {
    const slow = this.#slowCalls?.takeSlow(now);
    if (slow) for (const permit of slow) permit.countAsSlow(now);
  }

  /** @internal */
  onAnswered(): void {
    this.#waiters?.review();
  }

  /** @internal */
  onEnded(permit: Permit, judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    const { verdict } = judgement;
    if (permit.number > this.#uncounted) {
      if (verdict === 'success') this.#totals.success++;
      else if (verdict === 'failure') this.#totals.failure++;
      else this.#totals.ignored++;
    }
    this.actOn(permit, judgement, outcome, now);
    this.#waiters?.review();
    if (!this.#host.events.timesCalls) return;
    const { context, admittedAt = now } = permit;
    this.#host.events.emit('settled', { context, outcome, verdict, duration: now - admittedAt });
  }

  /** @internal Makes the transition that a verdict calls for, if any. */
  actOn(permit: Permit, judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    const phase = this.#phase;
    const isCurrent = permit.phase === phase;
    if (phase.state !== 'closed' || judgement.verdict === 'failure' || this.#health.outage) {
      const { settings, context } = permit;
      const trigger = { cause: 'call', settings, context, outcome } as const;
      if (judgement.verdict === 'success') this.#succeeded(permit, judgement, trigger);
      else if (judgement.verdict === 'failure' && isCurrent && outcome) {
        this.#lastHandled = describeFailure(outcome, settings, permit);
        const { policy } = settings;
        const reason = phase.state === 'closed' ? policy.reasonToOpen(this.#health, now) : 'probe';
        if (reason && phase === this.#phase) this.#trip(trigger, reason, judgement.askedBreak);
      }
    }
    if (isCurrent) for (const it of this.#host.observers) it.judged?.(this, permit, judgement);
  }

  #succeeded(permit: Permit, { ending }: Judgement, trigger: Trigger): void {
    const phase = this.#phase;
    if (ending === 'cancellation' && isSharedOutage(phase)) return;
    if (phase.state === 'half-open' && permit.phase === phase) this.#passProbe(phase, trigger);
    else if (permit.phase === phase) {
      if (permit.settings.policy.seesOverloadReturn(this.#health)) this.#trip(trigger, 'relapse');
    } else if ('hung' in phase && phase.hung === permit.phase && ending === 'answer') {
      const ms = this.now() - (permit.startedAt ?? Infinity);
      if (!permit.settings.policy.disprovesHang(this.#health, ms)) return;
      this.#health.clear(true);
      this.#resume(trigger);
    }
  }

  // Transitions. Each sets the phase first, and tells users after.

  /** @internal */
  isolateFor(cause: Cause): void {
    for (const observer of this.#host.observers) observer.commanded?.(this, 'isolated', cause);
    const before = this.#phase;
    const byControl = cause === 'control' || cause === 'attachment';
    const phase = { state: 'isolated', reason: 'manual', byControl } as const;
    if (before.state !== 'isolated') this.#stop(phase, this.#trigger(cause), Infinity);
    else if (before.byControl && !byControl) this.#enter(phase, cause);
  }

  /** @internal With `keepEvidence`, what has failed here still counts. */
  closeFor(cause: Cause, keepEvidence = false): void {
    for (const observer of this.#host.observers) observer.commanded?.(this, 'closed', cause);
    const isClosed = this.#phase.state === 'closed';
    this.#health.clear(!isClosed, keepEvidence);
    if (!isClosed) this.#resume(this.#trigger(cause), keepEvidence);
    else {
      if (!keepEvidence) this.#lastHandled = undefined;
      this.#waiters?.review();
    }
  }

  /** @internal Closes on probation, because a probe has passed after `failedProbes`: by default, another process's. */
  recover(failedProbes: number, trigger = this.#trigger('fleet')): void {
    const limit = trigger.settings.policy.firstLimit(this.#waiters?.size ?? 0);
    this.#health.recovered(this.now(), failedProbes, limit);
    this.#resume(trigger);
  }

  /** @internal Opens for `ms`, or for the usual break. Only a close ends an isolation. */
  openFor(cause: Cause, ms?: number): void {
    const [phase, trigger] = [this.#phase, this.#trigger(cause)];
    if (phase.state === 'isolated') return;
    this.#age(this.now());
    const failedProbes = failedProbesOf(phase);
    const duration = ms ?? this.nextBreak(trigger).duration;
    if (phase !== this.#phase) return;
    const isShared = cause === 'fleet';
    const reason = isShared ? 'fleet' : 'manual';
    this.#beginBreak(trigger, fixedBreak(duration), { reason, failedProbes, isShared });
  }

  /** @internal For the fleet: silently moves the next probe to between `least` and `most` ms from now. */
  rescheduleProbe(least: number, most = Infinity): void {
    const [phase, now] = [this.#phase, this.now()];
    const left = phase.state === 'open' ? phase.until - now : (this.#lease?.remaining ?? 0);
    const ms = Math.min(Math.max(left, least), most);
    if (phase.state === 'open') {
      const moved = ms < left ? fixedBreak(ms) : phase.break;
      this.#phase = { ...phase, until: now + ms, break: moved, isShared: true };
    } else this.#lease?.shift(ms - left);
    this.#waiters?.review();
  }

  /** @internal Puts the circuit where a stored one stood `age` milliseconds ago, in silence. */
  restore(record: CircuitRecord, age: number): void {
    this.#setup.base.named.manualControl?.attach(this, this.#host);
    const [phase, savedAt] = [this.#phase, this.now() - age];
    const isHeldByControl = phase.state === 'isolated' && phase.byControl;
    const { success, failure, ignored, refused } = record.totals;
    const health = Health.restore(record, savedAt);
    const totals = { success, failure, ignored, refused };
    const restored = isHeldByControl ? phase : storedPhase(record, savedAt);
    if (restored.state === 'open' && !health.outage) health.opened(savedAt);
    this.#replace(restored, health, totals, record.lastHandled);
  }

  /** @internal Makes the circuit as new, in silence. */
  reset(): void {
    this.#setup.forgetCallers();
    this.#replace({ state: 'closed' }, new Health(this.#setup.window), emptyTotals(), undefined);
  }

  #replace(phase: Phase, health: Health, totals: CircuitTotals, lastHandled?: string): void {
    for (const observer of this.#host.observers) observer.replacing?.(this);
    this.#health = health;
    this.#totals = totals;
    this.#uncounted = this.#admitted;
    this.#lastHandled = lastHandled;
    this.#enter(phase, 'restore');
    // The client that gave a stored window its shape may not exist yet, so the next caller checks it.
    this.#applied = undefined;
  }

  /** The probe's slot is taken before anyone hears, so that a callback's own call cannot take it. */
  #beginProbe(before: Open | HalfOpen, terms: PermitTerms): ProbeLease {
    const { settings, context } = terms;
    const [{ policy, named }, health, now] = [settings, this.#health, this.now()];
    if (before.state === 'open') {
      const { until, break: over, ...why } = before;
      this.#phase = { ...why, state: 'half-open', successes: 0 };
    }
    const duration = Math.min(
      settings.get('probeTimeout'),
      policy.probePatience(health, terms, now),
    );
    const lease = (this.#lease = new ProbeLease(this, terms, duration));
    health.outage?.probed(now, policy.waitForProbe(health, before.reason, now));
    for (const observer of this.#host.observers) observer.probing?.(this);
    if (before.state === 'open') {
      this.#enter(this.#phase, 'call');
      this.#host.events.announce('halfOpened', { context }, () => named.onHalfOpened?.(context));
    }
    return lease;
  }

  #passProbe(phase: HalfOpen, trigger: Trigger): void {
    const { settings } = trigger;
    const successes = phase.successes + 1;
    if (successes < settings.get('successThreshold')) {
      this.#enter({ ...phase, successes }, 'call');
      return;
    }
    // A break by hand was no sign of trouble, so no probation follows it.
    if (phase.reason === 'manual') {
      this.#health.clear(true);
      this.#resume(trigger);
    } else this.recover(phase.failedProbes, trigger);
  }

  #trip(trigger: Trigger, found: OpenReason, askedBreak = 0): void {
    const phase = this.#phase;
    const failedProbes = phase.state === 'half-open' ? phase.failedProbes + 1 : 0;
    this.#age(this.now());
    const isRelapse = phase.state === 'closed' && found !== 'hang' && !!this.#health.outage;
    const chosen = this.nextBreak(trigger, failedProbes);
    const asked = Math.min(askedBreak, trigger.settings.get('maxRetryAfter'));
    // The generator is the user's, and may have moved the circuit itself.
    if (phase !== this.#phase) return;
    this.#beginBreak(trigger, lengthened(chosen, asked), {
      reason: isRelapse ? 'relapse' : found,
      failedProbes,
      hung: found === 'hang' ? phase : undefined,
    });
  }

  #beginBreak(
    trigger: Trigger,
    chosen: Break,
    why: Pick<Open, 'reason' | 'failedProbes' | 'hung' | 'isShared'>,
  ): void {
    const now = this.now();
    this.#health.opened(now);
    this.#stop(
      { state: 'open', ...why, until: now + chosen.duration, break: chosen },
      trigger,
      chosen.duration,
    );
  }

  #stop(phase: Extract<Phase, { reason: unknown }>, trigger: Trigger, breakDuration: number): void {
    this.#enter(phase, trigger.cause);
    const event = { ...eventOf(trigger), breakDuration, reason: phase.reason };
    this.#host.events.announce('opened', event, trigger.settings.named.onOpened);
  }

  #resume(trigger: Trigger, keepEvidence = false): void {
    if (!keepEvidence) this.#lastHandled = undefined;
    this.#enter({ state: 'closed' }, trigger.cause);
    const limit = this.#health.limitAt(this.now());
    const event = { ...eventOf(trigger), ...(limit && { limit }) };
    this.#host.events.announce('closed', event, trigger.settings.named.onClosed);
  }

  #enter(phase: Phase, cause: Cause): void {
    this.#phase = phase;
    if (phase !== this.#lease?.phase) this.#lease = undefined;
    for (const observer of this.#host.observers) observer.changed?.(this, cause);
    this.#waiters?.review();
  }

  #trigger(cause: Cause): Trigger {
    return { cause, settings: this.settings, context: { name: this.name } };
  }
}
