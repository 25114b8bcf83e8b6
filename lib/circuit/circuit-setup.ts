import { CircuitOptionsError } from '../errors/circuit-options-error';
import type { LayerOptions } from '../options/circuit-options';
import type { Controlled } from '../options/manual-control';
import { defaults, NO_LAYER, overlay, Settings, type CallerLayer } from '../options/settings';
import type { CircuitDefaults } from '../options/settings';
import type { WindowShape } from '../policy/sampling-window';
import { monotonicClock, SteadyClock, type Clock } from '../support/clock';
import { CircuitEvents } from './circuit-events';

/** Bounds the reports where every caller asks for something else. */
const MAX_REPORTS = 20;
const WINDOW = { duration: defaults().samplingDuration };

/** What a circuit shares with the others of its registry. */
export interface CircuitHost {
  /** The layer under each circuit's own options. */
  readonly settings: Settings;
  readonly events: CircuitEvents;
  /** The layers over all others, by name. */
  readonly overrides?: ReadonlyMap<string, CallerLayer>;
  readonly circuits?: Iterable<Controlled>;
}

/** The host of circuits that have no registry. Only that takes listeners, so these events run nothing but callbacks. */
export const NO_HOST: CircuitHost = { settings: new Settings(), events: new CircuitEvents() };

/** The circuit that is set up. */
interface Owner extends Controlled {
  readonly name: string;
  /** Its window may have to change. `isFirst` if it is new, reset or restored, and has met no caller yet. */
  refit(isFirst: boolean): void;
}

/** One circuit's layers of options, and the window, the clock and the controls that come of them. */
export class CircuitSetup {
  readonly clock: SteadyClock;
  /** The settings whose window, clock and control are in place. */
  #applied: Settings | undefined;
  #own: LayerOptions | undefined;
  /** Stands in for a host's circuits, through which a control reaches this one. */
  #alone: Controlled[] | undefined;
  /** The host's layer and the circuit's own. */
  #base: Settings;
  #override: CallerLayer | undefined;
  #latest: CallerLayer | undefined;
  /** A circuit has one window and one clock. Each goes to the first caller that names it. */
  #claims: { window?: WindowShape; clock?: Clock; reported: Set<string> } | undefined;

  constructor(
    private readonly owner: Owner,
    private readonly host: CircuitHost,
  ) {
    this.#base = host.settings;
    this.#override = host.overrides?.get(owner.name);
    this.clock = new SteadyClock(this.#base.named.clock ?? monotonicClock);
  }

  /** The latest client's or decorator's, which apply to a change that no call caused. */
  get settings(): Settings {
    return this.settingsFor(this.#latest ?? NO_LAYER);
  }

  get window(): WindowShape {
    const above = windowOf(this.#override?.options) ?? this.#claims?.window;
    return above ?? windowOf(this.#base.named) ?? WINDOW;
  }

  /** Every option's value for the latest caller, with the window that the circuit really has. */
  get inForce(): Readonly<CircuitDefaults & LayerOptions> {
    const { size: samplingSize, duration: samplingDuration } = this.window;
    const named = { ...this.settings.named, samplingSize, samplingDuration, name: undefined };
    return Object.freeze(overlay<LayerOptions>(defaults(), named) as CircuitDefaults);
  }

  settingsFor(layer: CallerLayer): Settings {
    const settings = layer.over(this.#base);
    return this.#override?.over(settings) ?? settings;
  }

  /** The settings for a call, whose caller becomes the latest. */
  use(layer: CallerLayer): Settings {
    const settings = this.settingsFor(layer);
    this.#latest = layer.standing ?? layer;
    if (settings !== this.#applied) this.#apply(layer);
    return settings;
  }

  /** Takes up a caller's window, clock and control before its first call. It displaces nobody. */
  expect(layer: CallerLayer): void {
    if (layer !== NO_LAYER) this.#latest ??= layer;
    this.#apply(layer);
  }

  /** Takes up a change in the host's layers, or replaces the circuit's own. */
  reconfigure(own = this.#own): void {
    const before = this.#base.named;
    this.#own = own;
    this.#override = this.host.overrides?.get(this.owner.name);
    const { named } = (this.#base = this.host.settings.with(own));
    const isReshaped = describe(windowOf(named)) !== describe(windowOf(before));
    // A new window outranks a caller's claim, and that caller then disagrees like any later one.
    if (isReshaped && this.#claims?.window) this.#claims.window = windowOf(named);
    if (named.manualControl !== before.manualControl) before.manualControl?.detach(this.owner);
    this.#apply(this.#latest ?? NO_LAYER);
  }

  /**
   * Has the next caller check the window, since the client that gave a stored one its shape may not exist
   * yet. With `forgetCallers`, the next callers also set the window and the clock anew.
   */
  startOver(forgetCallers: boolean): void {
    if (forgetCallers) this.#claims = this.#latest = undefined;
    else this.#attach(this.#base.named);
    this.#applied = undefined;
  }

  #apply(layer: CallerLayer): void {
    const isFirst = !this.#applied;
    this.#applied = this.settingsFor(layer);
    if (windowOf(layer.options) ?? layer.options.clock) this.#claim(layer.options);
    this.clock.follow(this.#claims?.clock ?? this.#base.named.clock ?? monotonicClock);
    for (const it of [this.#base.named, layer.options]) this.#attach(it);
    this.owner.refit(isFirst);
  }

  #attach({ manualControl }: LayerOptions): void {
    manualControl?.attach(this.owner, this.host.circuits ?? (this.#alone ??= [this.owner]));
  }

  /** Gives a caller the window and the clock if it names them first, and reports it if not. */
  #claim(options: LayerOptions): void {
    const claims = (this.#claims ??= { reported: new Set() });
    const wish = windowOf(options);
    claims.window ??= wish;
    claims.clock ??= options.clock;
    const [asked, kept] = [wish, this.window].map(describe);
    // Losing to an override is what overrides are for.
    const isWindowLost = wish && asked !== kept && !windowOf(this.#override?.options);
    const isClockLost = options.clock && options.clock !== claims.clock;
    const lost = isWindowLost ? asked : isClockLost && 'another clock';
    if (!lost || claims.reported.has(lost) || claims.reported.size >= MAX_REPORTS) return;
    claims.reported.add(lost);
    const { name } = this.owner;
    const problem = `${lost} has no effect: circuit ${JSON.stringify(name)} keeps its clock and its ${kept}`;
    this.host.events.report({ name }, new CircuitOptionsError([problem]));
  }
}

/** The window that one layer names, if any. */
function windowOf(options: LayerOptions | undefined): WindowShape | undefined {
  const { samplingSize: size, samplingDuration: duration } = options ?? {};
  return size ? { size } : duration ? { duration } : undefined;
}

function describe({ size, duration }: WindowShape = {}): string {
  return size ? `samplingSize ${size}` : `samplingDuration ${String(duration)}`;
}
