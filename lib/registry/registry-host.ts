import { CircuitEvents } from '../circuit/circuit-events';
import { ANNOUNCER, type CircuitHost, type CircuitObserver } from '../circuit/circuit-host';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { overlay, Settings } from '../options/settings';

/** The registry's layer of options, as its maker or a later guard or app has set it. */
interface Setup {
  options: LayerOptions;
  /** What an operator has set. It stays over every layer for as long as this one lasts. */
  readonly environment?: LayerOptions;
}

/** What the circuits of a registry share. */
export class RegistryHost implements CircuitHost {
  readonly events = new CircuitEvents();
  /** By name, so that an override outlasts the eviction of its circuit. */
  readonly overrides = new Map<string, CallerLayer>();
  observers: readonly CircuitObserver[] = [ANNOUNCER];
  settings: Settings;
  readonly #circuits: Iterable<OriginCircuit>;
  /** The layer under the registry's own. */
  readonly #foundation: Settings;
  /** Newest first, and that one's layer is in force. They can end in any order. */
  #setups: Setup[] = [{ options: {} }];

  constructor(circuits: Iterable<OriginCircuit>, foundation: LayerOptions) {
    this.#circuits = circuits;
    this.settings = this.#foundation = new Settings(foundation);
  }

  /** The registry's layer. */
  get options(): LayerOptions {
    return this.#setups[0].options;
  }

  configure(options: LayerOptions): void {
    this.#setups[0].options = overlay({}, options);
    const base = this.#foundation.with(this.options);
    this.settings = this.#setups.reduceRight((below, it) => below.with(it.environment), base);
    for (const circuit of [...this]) circuit.gate.setup.reconfigure();
  }

  /** As `configure`, until the function that it returns puts the earlier layer back. */
  takeOver(options: LayerOptions, environment?: LayerOptions): () => void {
    const setup = { options, environment };
    this.#setups.unshift(setup);
    this.configure(options);
    return () => {
      this.#setups = this.#setups.filter((other) => other !== setup);
      this.configure(this.options);
    };
  }

  /** Returns the function that ends the observation. */
  observe(observer: CircuitObserver): () => void {
    this.observers = [observer, ...this.observers];
    return () => {
      this.observers = this.observers.filter((other) => other !== observer);
    };
  }

  overrideOf(name: string): CallerLayer | undefined {
    return this.overrides.get(name);
  }

  [Symbol.iterator](): Iterator<OriginCircuit> {
    return this.#circuits[Symbol.iterator]();
  }
}
