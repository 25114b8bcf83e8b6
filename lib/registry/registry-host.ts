import { CircuitEvents } from '../circuit/circuit-events';
import type { CircuitHost } from '../circuit/circuit-setup';
import { OriginCircuit } from '../circuit/origin-circuit';
import type { LayerOptions } from '../options/circuit-options';
import { overlay, Settings, type CallerLayer } from '../options/settings';
import type { Clock } from '../support/clock';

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
  settings = new Settings();
  /** Nobody's circuit, for calls that are judged by the registry's options and counted nowhere. */
  spare!: OriginCircuit;
  /** Newest first, and that one's layer is in force. They can end in any order. */
  #setups: Setup[] = [{ options: {} }];

  constructor(
    readonly circuits: Iterable<OriginCircuit>,
    private readonly clock: Clock | undefined,
  ) {}

  /** The registry's layer. */
  get options(): LayerOptions {
    return this.#setups[0].options;
  }

  configure(options: LayerOptions): void {
    this.#setups[0].options = overlay({}, options);
    const base = new Settings().with({ clock: this.clock }).with(options);
    this.settings = this.#setups.reduceRight((below, it) => below.with(it.environment), base);
    this.spare = new OriginCircuit({ name: '' }, this);
    for (const circuit of [...this.circuits]) circuit.gate.setup.reconfigure();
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
}
