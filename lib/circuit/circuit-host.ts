import type { Judgement } from '../classify/judgement';
import type { CallerLayer } from '../options/caller-layer';
import type { Settings } from '../options/settings';
import { CircuitEvents } from './circuit-events';
import type { OriginCircuit } from './origin-circuit';
import type { Permit } from './permit';
import type { Cause } from './trigger';

/** How the library's own parts follow a registry's circuits. They hear before users do, and never throw. */
export interface CircuitObserver {
  added?(circuit: OriginCircuit): void;
  /** A new, reset or restored circuit has met its first caller, whose callbacks now apply. */
  adopted?(circuit: OriginCircuit): void;
  /** The circuit was deleted or evicted. */
  removed?(circuit: OriginCircuit): void;
  /** The circuit's health and totals are about to be replaced; `changed` follows. */
  replacing?(circuit: OriginCircuit): void;
  changed?(circuit: OriginCircuit, cause: Cause): void;
  /** A closed circuit has come through its probation, so the next opening is a new outage. */
  outageEnded?(circuit: OriginCircuit): void;
  /** `isolate()` or `close()` was called, whether or not it changes anything. */
  commanded?(circuit: OriginCircuit, state: 'isolated' | 'closed', cause: Cause): void;
  /** A probe is about to go out. */
  probing?(circuit: OriginCircuit): void;
  /** A call of the current phase has been added to the evidence, and acted on. */
  judged?(circuit: OriginCircuit, permit: Permit, judgement: Judgement): void;
}

/** Where circuits live: a registry, or what stands in for one around a circuit made with `new`. */
export interface CircuitHost extends Iterable<OriginCircuit> {
  /** The layer under each circuit's own options. */
  readonly settings: Settings;
  readonly events: CircuitEvents;
  readonly observers: readonly CircuitObserver[];
  /** The layer over all others. */
  overrideOf(name: string): CallerLayer | undefined;
  get(name: string): OriginCircuit | undefined;
}

const NO_OBSERVERS: readonly CircuitObserver[] = [];

/** The host of one circuit that belongs to no registry. */
export class StandaloneHost implements CircuitHost {
  readonly settings: Settings;
  readonly events = new CircuitEvents();
  readonly observers = NO_OBSERVERS;
  readonly #circuit: OriginCircuit;

  constructor(circuit: OriginCircuit, settings: Settings) {
    this.#circuit = circuit;
    this.settings = settings;
  }

  overrideOf(): undefined {
    return undefined;
  }

  get(): OriginCircuit {
    return this.#circuit;
  }

  *[Symbol.iterator](): Iterator<OriginCircuit> {
    yield this.#circuit;
  }
}
