import { CircuitOptionsError } from '../errors/circuit-options-error';
import { NO_LAYER, type CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { defaults, type CircuitDefaults } from '../options/defaults';
import { overlay, type Settings } from '../options/settings';
import type { WindowShape } from '../policy/sampling-window';
import { monotonicClock, SteadyClock, type Clock } from '../support/clock';
import type { CircuitEvents } from './circuit-events';
import type { Commandable } from './command';
import type { ManualControl } from './manual-control';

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
const WINDOW = defaults().samplingDuration;

/** Where a circuit's shared options come from: a registry, or what stands in for one. */
export interface SetupHost extends Iterable<Commandable> {
  /** The layer under each circuit's own options. */
  readonly settings: Settings;
  readonly events: CircuitEvents;
  /** The layer over all others. */
  overrideOf(name: string): CallerLayer | undefined;
}

/** The circuit that is set up. */
export interface SetupOwner extends Commandable {
  readonly name: string;
  /** Its window may have to change. `isFirst` if it is new, reset or restored, and has met no caller yet. */
  refit(window: WindowShape, isFirst: boolean): void;
}

/** One circuit's layers of options, and the window, the clock and the controls that come of them. */
export class CircuitSetup {
  readonly clock: SteadyClock;
  readonly #owner: SetupOwner;
  readonly #host: SetupHost;
  /** The settings whose window, clock and control are in place. */
  #applied: Settings | undefined;
  #own: LayerOptions | undefined;
  /** The host's layer and the circuit's own. */
  #base: Settings;
  #override: CallerLayer | undefined;
  #latest: CallerLayer | undefined;
  #claims: Claims | undefined;

  constructor(owner: SetupOwner, host: SetupHost) {
    this.#owner = owner;
    this.#host = host;
    this.#base = host.settings;
    this.#override = host.overrideOf(owner.name);
    this.clock = new SteadyClock(this.#source);
  }

  /** The latest client's or decorator's, which apply to a change that no call caused. */
  get settings(): Settings {
    return this.settingsFor(this.#latest);
  }

  get window(): WindowShape {
    const override = this.#override?.options;
    const claim = namesWindow(override) ? override : this.#claims?.window;
    const size =
      claim?.samplingSize ??
      (override?.samplingDuration ? undefined : this.#base.named.samplingSize);
    const duration = claim?.samplingDuration ?? this.#base.named.samplingDuration ?? WINDOW;
    return { size, duration: size ? undefined : duration };
  }

  /** Every option's value for the latest caller, with the window that the circuit really has. */
  get inForce(): Readonly<CircuitDefaults & LayerOptions> {
    const { size: samplingSize, duration: samplingDuration } = this.window;
    const named = { ...this.settings.named, samplingSize, samplingDuration };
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

  /** The settings for a call, whose caller becomes the latest. */
  use(layer: CallerLayer): Settings {
    const settings = this.settingsFor(layer);
    this.#latest = layer.standing;
    if (settings !== this.#applied) this.#apply(layer);
    return settings;
  }

  /** Takes up a caller's window, clock and control before its first call. It displaces nobody. */
  expect(layer: CallerLayer): void {
    if (layer !== NO_LAYER) this.#latest ??= layer.standing;
    this.#apply(layer);
  }

  /** Takes up a change in the host's layers, or replaces the circuit's own. */
  reconfigure(own = this.#own): void {
    const before = this.#base.named;
    this.#own = own;
    this.#override = this.#host.overrideOf(this.#owner.name);
    const { named } = (this.#base = this.#host.settings.with(own));
    const isReshaped =
      named.samplingDuration !== before.samplingDuration ||
      named.samplingSize !== before.samplingSize;
    // A new window outranks a caller's claim, and that caller then disagrees like any later one.
    if (isReshaped && this.#claims?.window)
      this.#claims.window = namesWindow(named) ? {} : undefined;
    if (named.manualControl !== before.manualControl) controlOf(before)?.detach(this.#owner);
    this.#apply(this.#latest);
  }

  /**
   * Has the next caller check the window, since the client that gave a stored one its shape may not exist
   * yet. With `forgetCallers`, the next callers also set the window and the clock anew.
   */
  startOver(forgetCallers: boolean): void {
    if (forgetCallers) this.#claims = this.#latest = undefined;
    else controlOf(this.#base.named)?.attach(this.#owner, this.#host);
    this.#applied = undefined;
  }

  get #source(): Clock {
    return this.#claims?.clock ?? this.#base.named.clock ?? monotonicClock;
  }

  #apply(layer: CallerLayer | undefined): void {
    const [owner, host, isFirst] = [this.#owner, this.#host, !this.#applied];
    this.#applied = this.settingsFor(layer);
    const disagreement = layer && this.#claim(layer);
    this.clock.follow(this.#source);
    if (disagreement) host.events.report({ name: owner.name }, disagreement);
    controlOf(this.#base.named)?.attach(owner, host);
    controlOf(layer?.options)?.attach(owner, host);
    owner.refit(this.window, isFirst);
  }

  /** Gives a caller the window and the clock if it names them first. Returns what to report if not. */
  #claim({ options }: CallerLayer): CircuitOptionsError | undefined {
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
      `${asked} has no effect: circuit ${JSON.stringify(this.#owner.name)} keeps its clock and its ${describe(this.window)}`,
    ]);
  }

  #unmetWish(options: LayerOptions): string | undefined {
    const asked = describe({ size: options.samplingSize, duration: options.samplingDuration });
    // Losing to an override is what overrides are for.
    const isWindowLost = namesWindow(options) && !namesWindow(this.#override?.options);
    if (isWindowLost && asked !== describe(this.window)) return asked;
    return options.clock && options.clock !== this.#source ? 'another clock' : undefined;
  }
}

function controlOf(options: LayerOptions | undefined): ManualControl | undefined {
  return options?.manualControl as ManualControl | undefined;
}

function namesWindow(options: WindowOptions | undefined): boolean {
  return (options?.samplingSize ?? options?.samplingDuration) !== undefined;
}

function describe({ size, duration }: WindowShape): string {
  return size ? `samplingSize ${size}` : `samplingDuration ${String(duration)}`;
}
