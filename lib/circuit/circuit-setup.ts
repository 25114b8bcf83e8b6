import { CircuitOptionsError } from '../errors/circuit-options-error';
import type { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { defaults, type CircuitDefaults } from '../options/defaults';
import { overlay, type Settings } from '../options/settings';
import type { WindowShape } from '../policy/sampling-window';
import { monotonicClock, type Clock } from '../support/clock';

type WindowOptions = Pick<LayerOptions, 'samplingDuration' | 'samplingSize'>;

/** What a circuit has only one of. It goes to the first caller that names it. */
interface Claims {
  window?: WindowOptions;
  clock?: Clock;
  /** The disagreements reported so far. */
  reported?: Set<string>;
}

/** Bounds `reported` where every caller asks for something else. */
const MAX_REPORTS = 20;

/** One circuit's layers of options, and the window and the clock that come of them. */
export class CircuitSetup {
  #own: LayerOptions | undefined;
  /** The host's layer and the circuit's own. */
  #base: Settings;
  #override: CallerLayer | undefined;
  #latest: CallerLayer | undefined;
  #claims: Claims | undefined;

  constructor(shared: Settings, override: CallerLayer | undefined) {
    this.#base = shared;
    this.#override = override;
  }

  get base(): Settings {
    return this.#base;
  }

  /** The latest client or decorator, whose options apply to a change that no call caused. */
  get latest(): CallerLayer | undefined {
    return this.#latest;
  }

  get clock(): Clock {
    return this.#claims?.clock ?? this.#base.named.clock ?? monotonicClock;
  }

  get window(): WindowShape {
    const override = this.#override?.options;
    const claim = namesWindow(override) ? override : this.#claims?.window;
    const size =
      claim?.samplingSize ??
      (override?.samplingDuration ? undefined : this.#base.named.samplingSize);
    const duration = claim?.samplingDuration ?? this.#base.get('samplingDuration');
    return { size, duration: size ? undefined : duration };
  }

  /** Every option's value for the latest caller, with the window that the circuit really has. */
  get inForce(): Readonly<CircuitDefaults & LayerOptions> {
    const { size: samplingSize, duration: samplingDuration } = this.window;
    const named = { ...this.settingsFor(this.#latest).named, samplingSize, samplingDuration };
    const options = overlay<LayerOptions>(defaults(), {
      ...named,
      name: undefined,
    } as LayerOptions);
    return Object.freeze(options as CircuitDefaults);
  }

  settingsFor(layer: CallerLayer | undefined): Settings {
    const settings = layer ? layer.over(this.#base) : this.#base;
    return this.#override ? this.#override.over(settings) : settings;
  }

  /** Takes up a change in the host's layers, or replaces the circuit's own. */
  rebase(shared: Settings, override: CallerLayer | undefined, own = this.#own): void {
    const before = this.#base.named;
    this.#own = own;
    this.#override = override;
    const { named } = (this.#base = shared.with(own));
    const isReshaped =
      named.samplingDuration !== before.samplingDuration ||
      named.samplingSize !== before.samplingSize;
    // A new window outranks a caller's claim, and that caller then disagrees like any later one.
    if (isReshaped && this.#claims?.window)
      this.#claims.window = namesWindow(named) ? {} : undefined;
  }

  setLatest(layer: CallerLayer): void {
    this.#latest = layer.standing;
  }

  /** Gives a caller the window and the clock if it names them first. Returns what to report if not. */
  claim(name: string, { options }: CallerLayer): CircuitOptionsError | undefined {
    const { samplingDuration, samplingSize, clock } = options;
    if (!namesWindow(options) && !clock) return undefined;
    const claims = (this.#claims ??= {});
    if (namesWindow(options)) claims.window ??= { samplingDuration, samplingSize };
    claims.clock ??= clock;

    const asked = this.#unmetWish(options);
    if (!asked) return undefined;
    const reported = (claims.reported ??= new Set());
    if (reported.has(asked) || reported.size >= MAX_REPORTS) return undefined;
    reported.add(asked);
    return new CircuitOptionsError([
      `${asked} has no effect: circuit ${JSON.stringify(name)} keeps its clock and its ${describe(this.window)}`,
    ]);
  }

  /** Lets the next callers set the window and the clock anew. */
  forgetCallers(): void {
    this.#claims = this.#latest = undefined;
  }

  #unmetWish(options: LayerOptions): string | undefined {
    const asked = describe({ size: options.samplingSize, duration: options.samplingDuration });
    // Losing to an override is what overrides are for.
    const isWindowLost = namesWindow(options) && !namesWindow(this.#override?.options);
    if (isWindowLost && asked !== describe(this.window)) return asked;
    return options.clock && options.clock !== this.clock ? 'another clock' : undefined;
  }
}

function namesWindow(options: WindowOptions | undefined): boolean {
  return (options?.samplingSize ?? options?.samplingDuration) !== undefined;
}

function describe({ size, duration }: WindowShape): string {
  return size ? `samplingSize ${size}` : `samplingDuration ${String(duration)}`;
}
