import { Call, type CallGate } from '../call/call';
import { CallsInFlight } from '../call/calls-in-flight';
import type { Admission, Gate, OrRefusal } from '../call/guarded-call';
import type { CircuitContext } from '../classify/outcome';
import { BrokenCircuitError, IsolatedCircuitError } from '../errors/broken-circuit-error';
import { NO_LAYER, type CallerLayer } from '../options/settings';
import { Route } from '../parts/routes';
import { routeOf, UNTIMED, type CallTerms } from '../parts/trait-source';
import { scatter } from '../policy/breaks';
import type { Latency } from '../policy/latency';
import type { Haste, Report } from '../policy/sent-call';
import { BLIP, PROBATION } from '../policy/tuning';
import { monotonicClock } from '../support/clock';
import type { CircuitEvents } from './circuit-events';
import { CircuitParts, type Part } from './circuit-parts';
import { CircuitSetup, type CircuitHost } from './circuit-setup';
import { dryRunMark, type GateStatus, type PartSnapshot } from './circuit-status';
import { DryRun } from './dry-run';
import { summarise, type CircuitExplanation } from './explanation';
import type { OriginCircuit } from './origin-circuit';
import { Waiters } from './waiters';

/** Where a dependency's calls come in. It finds the circuit of each, the whole's or a part's, and has that admit it. */
export class CircuitGate implements Gate, CallGate {
  readonly name: string;
  readonly setup: CircuitSetup;
  readonly events: CircuitEvents;
  readonly inFlight = new CallsInFlight();
  /** The number of the latest call. */
  calls = 0;
  #routes: Route | undefined;
  /** Absent while all is well, so that no traits are read. */
  #parts: CircuitParts | undefined;
  #waiters: Waiters | undefined;
  #dryRun: DryRun | undefined;

  constructor(
    readonly whole: OriginCircuit,
    host: CircuitHost,
  ) {
    this.name = whole.name;
    this.setup = new CircuitSetup(whole, host);
    this.events = host.events;
  }

  /** The parts that are stopped or limited. */
  get parts(): PartSnapshot[] {
    return this.#parts?.list(this.now()).flatMap((it) => it.snapshot()) ?? [];
  }

  now(): number {
    return this.setup.clock.now();
  }

  look(): number {
    const now = this.now();
    this.inFlight.look(now);
    return now;
  }

  status(now: number): GateStatus {
    const { waiting: inFlight, answeredAt } = this.inFlight;
    const oldestCall = now - (this.inFlight.find((it) => it.isWaiting)?.sentAt ?? now);
    const silentFor = Math.min(oldestCall, now - answeredAt);
    const held = this.#waiters?.all.size ?? 0;
    return { calls: this.calls, held, inFlight, oldestCall, silentFor };
  }

  explain(): CircuitExplanation {
    const [status, parts] = [this.whole.status(), this.parts];
    const { now, inFlight, usualLatency, isDryRun } = status;
    const hasFlakyPart = !!this.#parts?.list(now).some((it) => it.isFlaky);
    const summary = `${isDryRun ? 'Dry run: ' : ''}${summarise(status, parts, hasFlakyPart)}`;
    const [oldestCall, patience] = [status.oldestCall, status.patience].map(Math.round);
    if (this.setup.settings.named.observeOnly) this.#dryRun ??= new DryRun();
    const dryRun = this.#dryRun && { dryRun: { ...this.#dryRun.totals } };
    return { summary, inFlight, oldestCall, usualLatency, patience, parts, ...dryRun };
  }

  /** Whether the failures may be a part's: a route that has just worked has had none of them. */
  mayBePartial(): boolean {
    const [suspects, since] = [this.#parts?.suspects, this.now() - PROBATION];
    return !!this.#routes?.some((it) => it.answeredAt > since && !!suspects?.hasSpared(it));
  }

  admit(context: CircuitContext, layer: CallerLayer, terms: CallTerms): Admission {
    const settings = this.setup.use(layer);
    const call = new Call(this, ++this.calls, settings, context, terms);
    const now = this.arrive();
    const part = this.#parts?.route(call, now);
    const mustWait = call.isTimed && !settings.named.observeOnly && this.#holdOf(part) > 0;
    return mustWait ? this.#admitAfterVerdict(call, part) : this.#admit(call, now, false, part);
  }

  /** @throws BrokenCircuitError if the circuit refuses the call, which has no terms and so cannot wait. */
  acquire(): Call {
    const call = this.admit({ name: this.name }, NO_LAYER, UNTIMED) as OrRefusal;
    if (call instanceof Error) throw call;
    return call;
  }

  /** A call that is judged by this circuit's options, and counts nowhere. */
  pass(context: CircuitContext, layer: CallerLayer): Call {
    return new Call(this, 0, this.setup.settingsFor(layer), context, UNTIMED);
  }

  /** A call comes, or someone asks whether one would be admitted. Returns the time. */
  arrive(isOnlyAsked = false): number {
    const now = this.look();
    this.inFlight.arrived(now, isOnlyAsked);
    return now;
  }

  mayRetry(call: Call): boolean {
    const { state } = this.whole;
    if (call.settings.named.observeOnly || !call.admitter) return state !== 'isolated';
    const isPartStopped = (this.#parts?.find(call)?.circuit.state ?? 'closed') !== 'closed';
    return state === 'closed' && call.phase?.state === 'closed' && !isPartStopped;
  }

  hear(report: Report<Call>): void {
    const { call, stage, judgement, outcome, now } = report;
    const { source, traits, timeout } = call.terms;
    const canBePart = call.rules.tunesOpening && (source ?? traits ?? timeout);
    // Calls are compared from a failure on, and while one is kept waiting, which may turn out to be one.
    const longestWait = now - (this.inFlight.first?.sentAt ?? now);
    if (judgement.verdict === 'failure' || longestWait > BLIP) {
      if (canBePart) this.#parts ??= new CircuitParts(this.whole);
    } else if (this.#parts?.isEmpty) this.#parts = undefined;
    const parts = call.rules.tunesOpening && this.#parts;
    const decision = parts ? parts.report(report) : call.admitter?.actOn(report);
    this.review();
    if (stage !== 'end' || !this.events.listeners.settled?.length) return;
    const { context, admittedAt } = call;
    const verdict = decision === 'void' ? 'ignore' : judgement.verdict;
    this.events.emit('settled', { context, outcome, verdict, duration: now - admittedAt });
  }

  /** Resolves when `remaining` gives 0. It is asked again at each `review`. */
  wait(remaining: () => number, signal: AbortSignal | undefined): Promise<void> {
    return (this.#waiters ??= new Waiters(this.setup.clock)).until(remaining, signal);
  }

  review(): void {
    this.#waiters?.review();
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

  /** While the whole is stopped, so are its parts. */
  #circuitOf(part: Part | undefined): OriginCircuit {
    return part && this.whole.state === 'closed' ? part.circuit : this.whole;
  }

  /** For how much longer calls wait for the probe that is out. */
  #holdOf(part: Part | undefined): number {
    return this.#circuitOf(part).lease?.holdsFor ?? 0;
  }

  async #admitAfterVerdict(call: Call, part?: Part): Promise<OrRefusal> {
    const { signal, timeout } = call.terms;
    // On the timers' clock as well, so that the wait ends even if the circuit's own stands still.
    const giveUpAt = monotonicClock.now() + Math.min(this.#holdOf(part), timeout || Infinity);
    const remaining = (): number => Math.min(this.#holdOf(part), giveUpAt - monotonicClock.now());
    while (remaining() > 0) {
      await this.wait(remaining, signal);
      part = this.#parts?.route(call, this.now());
    }
    return this.#admit(call, this.arrive(), true, part);
  }

  #admit(call: Call, now: number, hasWaited: boolean, part?: Part): OrRefusal {
    const { terms, context, settings } = call;
    const circuit = this.#circuitOf(part);
    const hasRoute = terms.source ?? terms.traits;
    const route = hasRoute && routeOf(terms, context, (this.#routes ??= new Route())).latency;
    const haste = circuit.state === 'closed' ? undefined : this.#hasteOf(call, now, route, part);
    call.place(route ?? circuit.latency, haste);
    // A dry run makes no call wait for the probe, so one that would have goes out beside it.
    const goesBeside = settings.named.observeOnly && call.isTimed && this.#holdOf(part) > 0;
    if (goesBeside) call.begin(now, circuit);
    const least = part && circuit === this.whole ? this.#parts?.yieldFor(now) : 0;
    const wait = goesBeside ? 0 : circuit.issue(call, now, least ?? 0, hasWaited);
    if (wait > 0) return this.#refuse(call, wait, circuit === part?.circuit ? part : undefined);
    call.send(now);
    return call;
  }

  /** Why a call may probe early, if it may. */
  #hasteOf(call: Call, now: number, route?: Latency, part?: Part): Haste | undefined {
    if (route && this.#parts?.isUnlike(call, part, route, now)) return 'unlike';
    const navigator = globalThis.navigator as Partial<Navigator> | undefined;
    return navigator?.userActivation?.isActive ? 'gesture' : undefined;
  }

  #refuse(call: Call, wait: number, part: Part | undefined): OrRefusal {
    const { name, phase } = part?.circuit ?? this.whole;
    const { state, spread, breaks = 0 } = phase;
    const retryAfter = wait + (state === 'open' ? scatter(call.number, spread) : 0);
    const error =
      wait === Infinity ? new IsolatedCircuitError(name) : new BrokenCircuitError(name, retryAfter);
    // Only a probe that has failed after a whole break shows that the trouble is more than a blip.
    const hasProbeFailed = breaks > (state === 'open' ? 0 : 1);
    error.issuedBy({ gate: this, hasProbeFailed }, part?.names);
    const isDryRun = !!call.settings.named.observeOnly && state !== 'isolated';
    if (isDryRun) call.stayOut((this.#dryRun ??= new DryRun()).refused(this.setup.clock));
    this.events.emit('refused', { context: call.context, error, ...dryRunMark({ isDryRun }) });
    return isDryRun ? call : error;
  }
}
