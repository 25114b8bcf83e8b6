import type { StateMachine } from '../circuit/state-machine';
import { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { checkedName } from '../registry/checked-name';
import type { CircuitStore } from '../registry/circuit-store';
import { MethodNames } from '../registry/method-names';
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

interface ClassLike {
  readonly name?: string;
  readonly prototype?: object;
}

/** Finds the circuit for each call of one decorated method. */
export class MethodCircuits {
  readonly caller: CallerLayer;
  readonly #store: CircuitStore;
  readonly #name: CircuitBrokenOptions['name'];
  readonly #site: MethodSite;
  // Most methods are only ever called on one class.
  #lastOwner: object | undefined;
  #lastName = '';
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
    const name = given ?? this.#nameOn(self);
    if (!this.#last?.kept || this.#last.machine.name !== name)
      this.#last = this.#store.obtain(name, true);
    return this.#last.machine;
  }

  /** Puts the circuit in its registry before any call on `self`, unless only a call can name it. */
  register(self: object): void {
    if (typeof this.#name !== 'function') this.resolve(self, []).setup.use(this.caller);
  }

  #nameOn(self: unknown): string {
    const { key, isStatic, declaredOn } = this.#site;
    // A method that was detached from its object has no `this`.
    const receiver = self ?? declaredOn;
    const type: ClassLike | undefined = isStatic ? receiver : receiver?.constructor;
    // A static and an instance method of one name are two methods.
    const owner = (isStatic ? type : type?.prototype) ?? this;
    if (owner !== this.#lastOwner) {
      const className = type?.name || 'anonymous';
      const names = (this.#store.methodNames ??= new MethodNames());
      this.#lastName = names.of(owner, key, `${className}.${String(key)}`);
      this.#lastOwner = owner;
    }
    return this.#lastName;
  }
}
