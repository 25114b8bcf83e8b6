import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CallerLayer } from '../options/caller-layer';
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
  /** Whether it is the class that was decorated. */
  readonly isClassWide?: boolean;
}

/** What a method and its circuit are called on one concrete class. */
interface Names {
  /** `Class.method`. */
  readonly label: string;
  readonly circuit: NonNullable<CircuitBrokenOptions['name']>;
}

/** The circuit's name for each decorated class, whichever of its decorators asks. */
const classNames = new WeakMap<CircuitBreakerRegistry, WeakMap<object, string>>();

/** Finds the circuit for each call of one decorated method. */
export class MethodCircuits {
  readonly caller: CallerLayer;
  readonly site: MethodSite;
  readonly #registry: CircuitBreakerRegistry;
  readonly #name: CircuitBrokenOptions['name'];
  readonly #names = new WeakMap<object, Names>();

  constructor(
    registry: CircuitBreakerRegistry,
    name: CircuitBrokenOptions['name'],
    caller: CallerLayer,
    site: MethodSite,
  ) {
    this.caller = caller;
    this.site = site;
    this.#registry = registry;
    this.#name = name;
  }

  /** The circuits of a `name` function can be evicted; a method's own cannot. */
  circuitFor({ circuit }: Names, self: unknown, args: unknown[]): OriginCircuit {
    return typeof circuit === 'function'
      ? this.#registry.obtain(checkedName(circuit.apply(self, args)), false)
      : this.#registry.obtain(circuit, true);
  }

  /** Puts the circuit in its registry before any call on `self`, unless only a call can name it. */
  register(self: object): void {
    if (typeof this.#name === 'function') return;
    this.circuitFor(this.namesFor(self), self, []).gate.setup.expect(this.caller);
  }

  namesFor(self: unknown): Names {
    // A method that was detached from its object has no `this`.
    const receiver = self ?? this.site.declaredOn;
    const type: { name?: string } = (this.site.isStatic ? receiver : receiver?.constructor) ?? this;
    return remembered(this.#names, type, () => {
      const [registry, className] = [this.#registry, type.name || 'anonymous'];
      const label = `${className}.${String(this.site.key)}`;
      if (this.#name !== undefined) return { label, circuit: this.#name };
      if (!this.site.isClassWide) return { label, circuit: registry.nameForMethod(label) };
      const known = remembered(classNames, registry, () => new WeakMap<object, string>());
      return { label, circuit: remembered(known, type, () => registry.nameForMethod(className)) };
    });
  }
}

function remembered<Key extends object, Value>(
  known: WeakMap<Key, Value>,
  key: Key,
  make: () => Value,
): Value {
  let value = known.get(key);
  if (value === undefined) known.set(key, (value = make()));
  return value;
}
