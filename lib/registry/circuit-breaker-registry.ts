import type { CircuitEventMap } from '../circuit/circuit-events';
import type { Clock } from '../support/clock';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CircuitOptions } from '../options/circuit-options';
import {
  ANYTHING,
  FUNCTION,
  having,
  leftOut,
  NAME,
  oneOf,
  problemsIn,
  problemsWith,
  rejectProblems,
  wholeNumber,
} from '../support/rules';
import { overlay, Settings } from '../options/settings';
import { CIRCUIT_RULES, CLOCK, providerProblems } from '../options/validate';
import { checkSnapshot } from './check-snapshot';
import { CircuitStore } from './circuit-store';
import {
  resetCircuit,
  restoreCircuit,
  saveCircuit,
  type RegistrySnapshot,
} from './registry-snapshot';

/** The options that all circuits of a registry can share. */
export type SharedCircuitOptions = Omit<CircuitOptions, 'name' | 'stateProvider'>;

/** What `new CircuitBreakerRegistry()` takes. */
export interface RegistryOptions {
  /** The layer of options under every circuit's own. */
  circuit?: SharedCircuitOptions;
  /** The source of time for every circuit. Default: `performance.now()`. */
  clock?: Clock;
  /** How many circuits clients and `name` functions may create before some are evicted. Default: 10,000. */
  maxCircuits?: number;
}

export const REGISTRY = having('configure', 'a CircuitBreakerRegistry');

const RULES = { circuit: ANYTHING, clock: CLOCK, maxCircuits: wholeNumber(1) };
const FOR_ONE_CIRCUIT = leftOut('of a registry, which has many circuits');
const SHARED_RULES = { ...CIRCUIT_RULES, name: FOR_ONE_CIRCUIT, stateProvider: FOR_ONE_CIRCUIT };

/** Circuits by name, with the options and the listeners that they share. */
export class CircuitBreakerRegistry implements Iterable<OriginCircuit> {
  /** @internal */
  readonly store: CircuitStore;
  /** The layer under the registry's own, which `configure()` leaves in place. */
  readonly #foundation: Settings;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options: RegistryOptions = {}) {
    const { circuit = {}, clock, maxCircuits = 10_000 } = { ...options };
    rejectProblems([...problemsIn(options, RULES), ...problemsIn(circuit, SHARED_RULES)]);
    this.#foundation = new Settings({ clock });
    this.store = new CircuitStore(this.#foundation.with(circuit), maxCircuits);
  }

  /** How many circuits the registry holds. */
  get size(): number {
    return this.store.slots.size;
  }

  /**
   * The circuit of that name, made if need be, and never evicted. `options`, if given, replace the
   * circuit's own; its state is kept.
   */
  circuit(name: string, options?: CircuitOptions): OriginCircuit {
    const { store } = this;
    const known = store.slots.get(name);
    if (known?.kept && options === undefined) return known.circuit;

    rejectProblems(problemsWith('name', name, NAME));
    if (options !== undefined) {
      rejectProblems([
        ...problemsIn(options, { ...CIRCUIT_RULES, name: oneOf(name) }),
        ...providerProblems(options, store, name),
      ]);
      options.stateProvider?.serve(store, name);
    }
    const { circuit, machine } = store.obtain(name, true);
    if (options || !known) machine.setup.rebase(options && overlay({}, options));
    return circuit;
  }

  /** Replaces the registry's layer of options, for the circuits it holds and those to come. */
  configure(options: SharedCircuitOptions): void {
    rejectProblems(problemsIn(options, SHARED_RULES));
    this.store.settings = this.#foundation.with(options);
    for (const machine of this.store.machines()) machine.setup.rebase();
  }

  /** The circuit of that name, if the registry holds one. */
  get(name: string): OriginCircuit | undefined {
    return this.store.slots.get(name)?.circuit;
  }

  /** Forgets a circuit, and says whether there was one. The next call to that name starts afresh. */
  delete(name: string): boolean {
    return this.store.delete(name);
  }

  /** For tests: silently closes every circuit and clears its counts. Options and listeners stay. */
  reset(): void {
    for (const machine of this.store.machines()) resetCircuit(machine);
  }

  /** Listens to every circuit, whoever caused the event. Returns the function that stops listening. */
  on<Name extends keyof CircuitEventMap>(
    event: Name,
    listener: (event: CircuitEventMap[Name]) => unknown,
  ): () => void {
    const { events } = this.store;
    rejectProblems([
      ...problemsWith('event', event, oneOf(...Object.keys(events.listeners))),
      ...problemsWith('listener', listener, FUNCTION),
    ]);
    return events.on(event, listener);
  }

  /** Every circuit's state and evidence as plain JSON, for `restore()` here or in another process. */
  snapshot(): RegistrySnapshot {
    const takenAt = Date.now();
    const circuits = Array.from(this.store.slots.values(), (slot) => saveCircuit(slot, takenAt));
    return { version: 1, circuits };
  }

  /** `snapshot()`, so that a registry can go straight into a response or a log. */
  toJSON(): RegistrySnapshot {
    return this.snapshot();
  }

  /**
   * Silently sets the circuits that a `snapshot()` names. The time since then counts against breaks.
   *
   * @throws TypeError if the snapshot is malformed or of an unknown version. Nothing changes then.
   */
  restore(snapshot: unknown): void {
    checkSnapshot(snapshot);
    for (const stored of snapshot.circuits) {
      const { machine } = this.store.obtain(stored.name, stored.kept);
      machine.setup.attachControl();
      restoreCircuit(machine, stored);
    }
  }

  /** The circuits, oldest first. */
  *[Symbol.iterator](): IterableIterator<OriginCircuit> {
    for (const slot of this.store.slots.values()) yield slot.circuit;
  }
}
