import type { Admission, CallTerms, Gate } from '../call/gate';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { IsolatedCircuitError } from '../errors/isolated-circuit-error';
import { NO_LAYER, type CallerLayer } from '../options/caller-layer';
import { Route } from '../parts/routes';
import { scatter } from '../policy/breaks';
import type { Latency } from '../policy/latency';
import type { Haste } from '../policy/sent-call';
import { PROBATION } from '../policy/tuning';
import { monotonicClock } from '../support/clock';
import { Call } from './call';
import { CallTracker } from './call-tracker';
import { explanationOf, type CircuitExplanation, type PartSnapshot } from './circuit-snapshot';
import type { FlightStatus } from './circuit-status';
import type { Cause, Trigger } from './command';
import { DryRun } from './dry-run';
import type { GatedCircuit, Part } from './part';
import { Permit } from './permit';
import { failedProbesOf, isBorneOut } from './phase';
import { ProbeLease } from './probe-lease';
import { Waiters } from './waiters';

/** Where a dependency's calls come in. It finds the circuit of each, the whole's or a part's, and has that admit it. */
export class CircuitGate extends CallTracker implements Gate {
  #calls = 0;
  #routes: Route | undefined;

  get name(): string {
    return this.whole.name;
  }

  /** What it adds to a circuit's status. */
  status(now: number): FlightStatus & { calls: number; held: number } {
    const held = this.waiters?.size ?? 0;
    return Object.assign(this.inFlight.status(now), { calls: this.#calls, held });
  }

  partSnapshots(): PartSnapshot[] {
    return this.parts?.list(this.setup.clock.now()).flatMap((it) => it.snapshot() ?? []) ?? [];
  }

  /** Whether the failures may be a part's: a route that has just worked has had none of them. */
  mayBePartial(): boolean {
    const [suspects, since] = [this.parts?.suspects, this.setup.clock.now() - PROBATION];
    const isSpared = (it: Latency): boolean => it.answeredAt > since && !!suspects?.hasSpared(it);
    return !!this.#routes?.latencies().some(isSpared);
  }

  explain(): CircuitExplanation {
    const status = this.whole.status();
    if (this.setup.settings.named.observeOnly) this.dryRun ??= new DryRun();
    const hasFlakyPart = !!this.parts?.list(status.now).some((it) => it.isFlaky);
    return explanationOf(status, this.partSnapshots(), hasFlakyPart, this.dryRun?.totals);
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

  /** Resolves when `remaining` gives 0. It is asked again after whatever may have changed its answer. */
  wait(remaining: () => number, signal: AbortSignal | undefined): Promise<void> {
    return (this.waiters ??= new Waiters(this.setup.clock)).until(remaining, signal);
  }

  review(): void {
    this.waiters?.review();
  }

  /** The milliseconds until a call of no part would be admitted. */
  untilAvailable(): number {
    const { isDryRun, retryAfter } = this.whole.status();
    return isDryRun ? 0 : retryAfter;
  }

  /** What is behind a change that no call caused. */
  triggerFor(cause: Cause): Trigger {
    return { cause, settings: this.setup.settings, context: { name: this.name } };
  }

  closeParts(): void {
    const parts = this.parts;
    this.parts = undefined;
    parts?.clear();
  }

  /** Silently forgets what is not stored. A reset also forgets the callers' options. */
  startOver(isReset: boolean): void {
    this.setup.startOver(isReset);
    this.parts = this.#routes = this.dryRun = undefined;
  }

  /** The verdict on a call that counts only through another. */
  judge(outcome: Outcome, context: CircuitContext, layer: CallerLayer): Judgement {
    const call = new Call(0, this, this.setup.settingsFor(layer), context, undefined);
    return call.settings.classifier.judge(outcome, call);
  }

  #arrive(context: CircuitContext, layer: CallerLayer, terms: CallTerms | undefined): Call {
    const settings = this.setup.use(layer);
    return new Call(++this.#calls, this, settings, context, terms);
  }

  #partOf(call: Call, now: number): Part | undefined {
    this.parts?.expire(now);
    return call.rules.tunesOpening ? this.parts?.route(call, now) : undefined;
  }

  /** While the whole is stopped, so are its parts. */
  #circuitOf(part: Part | undefined): GatedCircuit {
    return part && this.whole.state === 'closed' ? part.circuit : this.whole;
  }

  /** For how much longer a call should wait for the probe that is out. */
  #untilVerdict(call: Call, part: Part | undefined, now: number): number {
    return call.settings.named.observeOnly ? 0 : holdOf(this.#circuitOf(part), now);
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
    const route = call.hasRoute ? call.routeFrom((this.#routes ??= new Route())) : undefined;
    const latency = route?.latency ?? circuit.latency;
    const isDryRun = call.isTimed && call.settings.named.observeOnly;
    // A dry run makes no call wait for the probe, so one that would have goes out beside it.
    if (isDryRun && holdOf(circuit, now) > 0) call.begin(now, circuit, latency);
    else {
      const haste = circuit.state === 'closed' ? undefined : this.#hasteOf(call, part, route, now);
      const least = part && circuit === this.whole ? this.#yieldFor(now) : 0;
      const wait = circuit.issue(call, now, { latency, haste, least, hasWaited });
      if (wait > 0) return this.#refuse(call, circuit, wait, part);
    }
    this.sent(call, now);
    const { lease } = circuit;
    return lease?.call === call
      ? new ProbeLease(this, lease, this.setup.clock)
      : new Permit(this, call);
  }

  /** The parts' calls leave the whole's probe to others, but not every one: a part may be the first to recover. */
  #yieldFor(now: number): number {
    return failedProbesOf(this.whole.phase) % 3 === 2 ? 0 : (this.parts?.yieldFor(now) ?? 0);
  }

  /** Why a call may probe early, if it may. */
  #hasteOf(
    call: Call,
    part: Part | undefined,
    route: Route | undefined,
    now: number,
  ): Haste | undefined {
    const isCompared = route && call.rules.tunesOpening;
    if (isCompared && this.parts?.isUnlike(call, part, route.latency, now)) return 'unlike';
    const navigator = globalThis.navigator as Partial<Navigator> | undefined;
    return navigator?.userActivation?.isActive ? 'gesture' : undefined;
  }

  #refuse(
    call: Call,
    circuit: GatedCircuit,
    wait: number,
    part: Part | undefined,
  ): Permit | BrokenCircuitError {
    const { phase } = circuit;
    const spread = phase.state === 'open' ? phase.break.spread * scatter(call.number) : 0;
    const error =
      wait === Infinity
        ? new IsolatedCircuitError(this.name)
        : new BrokenCircuitError(this.name, wait + Math.floor(spread));
    error.issuedBy(this, isBorneOut(phase), circuit === part?.circuit ? part.names : undefined);
    const { context, settings } = call;
    if (wait === Infinity || !settings.named.observeOnly) {
      this.events.emit('refused', { context, error });
      return error;
    }
    (this.dryRun ??= new DryRun()).refused();
    this.events.emit('refused', { context, error, dryRun: true });
    call.begin(this.setup.clock.now());
    return new Permit(this, call);
  }
}

/** For how much longer calls wait for a circuit's probe. */
function holdOf({ lease }: GatedCircuit, now: number): number {
  return lease?.holdsFor(now) ?? 0;
}
