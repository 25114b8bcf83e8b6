import { CircuitOptionsError } from '../errors/circuit-options-error';
import type { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import type { Settings } from '../options/settings';
import { monotonicClock } from '../support/clock';
import { emptyWindow, type WindowShape } from './sampling-window';
import type { StateMachine } from './state-machine';

/** What a circuit has only one of. It goes to the first caller that names it. */
interface Claims {
  window?: Pick<LayerOptions, 'samplingDuration' | 'samplingSize'>;
  clock?: LayerOptions['clock'];
  /** The disagreements reported so far. */
  reported?: Set<string>;
}

/** Bounds `reported` where every caller asks for something else. */
const MAX_REPORTS = 20;

/** Applies the layers of options to one circuit: its window, its clock and its controls. */
export class CircuitSetup {
  readonly #machine: StateMachine;
  #own: LayerOptions | undefined;
  /** The host's layer and the circuit's own. */
  #base: Settings;
  #caller: CallerLayer | undefined;
  #applied: Settings | undefined;
  #claims: Claims | undefined;

  constructor(machine: StateMachine) {
    this.#machine = machine;
    this.#base = machine.host.settings;
  }

  /** The settings of the latest caller, for a transition that has none of its own. */
  get latest(): Settings {
    return this.#caller?.over(this.#base) ?? this.#base;
  }

  /** The settings for a caller, which becomes the latest. */
  use(caller: CallerLayer | undefined): Settings {
    const settings = caller ? caller.over(this.#base) : this.#base;
    if (settings !== this.#applied) this.#adopt(caller, settings);
    return settings;
  }

  /** Takes up a change in the host's layer, or replaces the circuit's own. */
  rebase(own = this.#own): void {
    const before = this.#base.named;
    this.#own = own;
    this.#base = this.#machine.host.settings.with(own);
    const { manualControl, samplingDuration, samplingSize } = this.#base.named;
    if (manualControl !== before.manualControl) before.manualControl?.detach(this.#machine);
    const isReshaped =
      samplingDuration !== before.samplingDuration || samplingSize !== before.samplingSize;
    // A new window outranks a caller's claim, and that caller then disagrees like any later one.
    if (isReshaped && this.#claims?.window) {
      this.#claims.window = (samplingDuration ?? samplingSize) ? {} : undefined;
    }
    this.use(this.#caller);
  }

  /** Applies the settings again at the next call, after the window was replaced from outside. */
  invalidate(): void {
    this.#applied = undefined;
  }

  /** Lets the next callers set the window and the clock anew. */
  dropClaims(): void {
    this.#claims = this.#caller = undefined;
  }

  /** Joins the control that the host or the circuit names, without waiting for a call. */
  attachControl(): void {
    this.#base.named.manualControl?.attach(this.#machine);
  }

  #adopt(caller: CallerLayer | undefined, settings: Settings): void {
    const isFirst = !this.#applied;
    this.#applied = settings;
    this.#caller = caller;
    this.#apply(caller?.options);
    if (isFirst) for (const it of this.#machine.host.observers) it.adopted?.(this.#machine);
  }

  #apply(caller: LayerOptions | undefined): void {
    const machine = this.#machine;
    const { evidence } = machine;
    const claims = caller && this.#claim(caller);
    const shape = windowShape(this.#base, this.#claims?.window);
    if (shape.size !== evidence.window.size || shape.duration !== evidence.window.duration) {
      evidence.window = emptyWindow(shape);
    }
    machine.useClock(this.#claims?.clock ?? this.#base.named.clock ?? monotonicClock);
    if (claims) this.#reportDisagreement(caller, claims, shape);
    this.attachControl();
    caller?.manualControl?.attach(machine);
  }

  #claim({ samplingDuration, samplingSize, clock }: LayerOptions): Claims | undefined {
    if (!samplingDuration && !samplingSize && !clock) return undefined;
    const claims = (this.#claims ??= {});
    if (samplingDuration ?? samplingSize) claims.window ??= { samplingDuration, samplingSize };
    claims.clock ??= clock;
    return claims;
  }

  #reportDisagreement(caller: LayerOptions, claims: Claims, { size, duration }: WindowShape): void {
    const { samplingSize, samplingDuration, clock } = caller;
    let asked: string;
    if (samplingSize && samplingSize !== size) asked = `samplingSize ${samplingSize}`;
    else if (!samplingSize && samplingDuration && samplingDuration !== duration) {
      asked = `samplingDuration ${samplingDuration}`;
    } else if (clock && clock !== claims.clock) asked = 'another clock';
    else return;

    const reported = (claims.reported ??= new Set());
    if (reported.has(asked) || reported.size >= MAX_REPORTS) return;
    reported.add(asked);
    const { name, host } = this.#machine;
    const kept = size ? `samplingSize ${size}` : `samplingDuration ${String(duration)}`;
    const problem = `${asked} has no effect: circuit ${JSON.stringify(name)} keeps its clock and its ${kept}`;
    host.events.report({ name }, new CircuitOptionsError([problem]));
  }
}

/** The window that a circuit's settings ask for, under a caller's claim if there is one. */
export function windowShape(base: Settings, claim?: Claims['window']): WindowShape {
  const size = claim?.samplingSize ?? base.named.samplingSize;
  return {
    size,
    duration: size ? undefined : (claim?.samplingDuration ?? base.get('samplingDuration')),
  };
}
