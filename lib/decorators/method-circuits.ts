import type { StateMachine } from '../circuit/state-machine';
import { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { checkedName } from '../registry/checked-name';
import type { CircuitStore } from '../registry/circuit-store';
import type { Slot } from '../registry/slot';
import type { CircuitBrokenOptions } from './decorator-types';

/** The metadata key under which a decorated method keeps its `MethodCircuits`. */
export const METHOD_CIRCUITS = 'ofetch-breaker:circuits';

/** Where a method was declared. A standard decorator is not told the class. */
export interface MethodSite {
  readonly key: string | symbol;
  readonly isStatic: boolean;
  readonly declaredOn?: object;
}

/** Finds the circuit for each call of one decorated method. */
export class MethodCircuits {
  readonly caller: CallerLayer;
  readonly #store: CircuitStore;
  readonly #name: CircuitBrokenOptions['name'];
  readonly #site: MethodSite;
  /** The circuit's name for each class that the method has been called on. */
  readonly #names = new WeakMap<object, string>();
  // Most methods are only ever called on one class.
  #lastClass: object | undefined;
  #last: Slot | undefined;

  constructor(
    store: CircuitStore,
    name: CircuitBrokenOptions['name'],
    layer: LayerOptions,
    site: MethodSite,
  ) {
    this.caller = new CallerLayer(layer);
    this.#store = store;
    this.#name = name;
    this.#site = site;
  }

  /** The circuit for a call on `self`. Those of a `name` function can be evicted; a method's own cannot. */
  resolve(self: unknown, args: unknown[]): StateMachine {
    const given = this.#name;
    if (typeof given === 'function') {
      return this.#store.obtain(checkedName(given.apply(self, args)), false).machine;
    }
    const type = given === undefined ? this.#classOf(self) : undefined;
    if (!this.#last?.kept || type !== this.#lastClass) {
      this.#last = this.#store.obtain(given ?? this.#nameFor(type), true);
      this.#lastClass = type;
    }
    return this.#last.machine;
  }

  /** Puts the circuit in its registry before any call on `self`, unless only a call can name it. */
  register(self: object): void {
    if (typeof this.#name !== 'function') this.resolve(self, []).setup.use(this.caller);
  }

  #classOf(self: unknown): object | undefined {
    // A method that was detached from its object has no `this`.
    const receiver = self ?? this.#site.declaredOn;
    return this.#site.isStatic ? receiver : receiver?.constructor;
  }

  /** `Class.method` for the first method to ask for that, `Class.method#2` for the second, and so on. */
  #nameFor(type: { name?: string } | undefined): string {
    let name = this.#names.get(type ?? this);
    if (name === undefined) {
      const label = `${type?.name || 'anonymous'}.${String(this.#site.key)}`;
      const uses = (this.#store.methodNames.get(label) ?? 0) + 1;
      this.#store.methodNames.set(label, uses);
      name = uses === 1 ? label : `${label}#${uses}`;
      this.#names.set(type ?? this, name);
    }
    return name;
  }
}
