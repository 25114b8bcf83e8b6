import { CircuitEvents } from '../circuit/circuit-events';
import type { CircuitHost } from '../circuit/circuit-host';
import type { CircuitObserver } from '../circuit/circuit-observer';
import { StateMachine } from '../circuit/state-machine';
import type { Settings } from '../options/settings';
import { EvictionOrder } from './eviction-order';
import { Slot } from './slot';

/**
 * The inside of a registry: its circuits by name, within a bound. Clients and decorators of the other
 * build (ESM or CommonJS) use it too, so they reach it only through string-named members.
 */
export class CircuitStore implements CircuitHost {
  settings: Settings;
  readonly events = new CircuitEvents();
  readonly slots = new Map<string, Slot>();
  observers: readonly CircuitObserver[] = [];
  /** How many methods have asked for each `Class.method` name. */
  readonly methodNames = new Map<string, number>();
  readonly #order = new EvictionOrder();
  readonly #maxCircuits: number;
  #kept = 0;

  constructor(settings: Settings, maxCircuits: number) {
    this.settings = settings;
    this.#maxCircuits = maxCircuits;
    this.observe({
      changed: (machine) => {
        const slot = this.slots.get(machine.name);
        if (slot?.machine === machine) this.#order.touch(slot);
      },
    });
  }

  find(name: string): StateMachine | undefined {
    return this.slots.get(name)?.machine;
  }

  machines(): StateMachine[] {
    return Array.from(this.slots.values(), (slot) => slot.machine);
  }

  /** The circuit of that name, made if need be. Once it is asked to `keep`, it is never evicted. */
  obtain(name: string, keep: boolean): Slot {
    const known = this.slots.get(name);
    if (known?.kept) return known;
    const slot = known ?? this.#insert(name, keep);
    if (keep) {
      slot.kept = true;
      this.#kept++;
    }
    this.#order.touch(slot);
    if (!known) for (const observer of this.observers) observer.added?.(slot.machine);
    return slot;
  }

  delete(name: string): boolean {
    const slot = this.slots.get(name);
    if (!slot) return false;
    this.slots.delete(name);
    slot.unlink();
    if (slot.kept) this.#kept--;
    slot.kept = false;
    for (const observer of this.observers) observer.removed?.(slot.machine);
    return true;
  }

  /** Returns the function that ends the observation. */
  observe(observer: CircuitObserver): () => void {
    this.observers = [...this.observers, observer];
    return () => {
      this.observers = this.observers.filter((other) => other !== observer);
    };
  }

  #insert(name: string, keep: boolean): Slot {
    while (!keep && this.slots.size - this.#kept >= this.#maxCircuits) {
      const victim = this.#order.victim();
      if (!victim) break;
      this.delete(victim.machine.name);
    }
    const slot = new Slot(new StateMachine(name, this));
    this.slots.set(name, slot);
    return slot;
  }
}
