import type { OriginCircuit } from '../circuit/origin-circuit';
import { CallerLayer } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { checkedName } from '../registry/checked-name';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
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
  readonly #registry: CircuitBreakerRegistry;
  readonly #name: CircuitBrokenOptions['name'];
  readonly #site: MethodSite;
  /** The circuit's name for each class that the method has been called on. */
  readonly #names = new WeakMap<object, string>();
  // Most methods are only ever called on one class.
  #lastClass: object | undefined;
  #lastName: string | undefined;

  constructor(
    registry: CircuitBreakerRegistry,
    name: CircuitBrokenOptions['name'],
    layer: LayerOptions,
    site: MethodSite,
  ) {
    this.caller = new CallerLayer(layer);
    this.#registry = registry;
    this.#name = name;
    this.#site = site;
  }

  /** The circuit for a call on `self`. Those of a `name` function can be evicted; a method's own cannot. */
  resolve(self: unknown, args: unknown[]): OriginCircuit {
    const given = this.#name;
    if (typeof given === 'function') {
      return this.#registry.obtain(checkedName(given.apply(self, args)), false);
    }
    const type = given === undefined ? this.#classOf(self) : undefined;
    if (this.#lastName === undefined || type !== this.#lastClass) {
      this.#lastName = given ?? this.#nameFor(type);
      this.#lastClass = type;
    }
    return this.#registry.obtain(this.#lastName, true);
  }

  /** Puts the circuit in its registry before any call on `self`, unless only a call can name it. */
  register(self: object): void {
    if (typeof this.#name !== 'function') this.resolve(self, []).expect(this.caller);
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
      name = this.#registry.nameForMethod(label);
      this.#names.set(type ?? this, name);
    }
    return name;
  }
}
