import type { Gate } from '../call/gate';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CallerLayer } from '../options/caller-layer';
import { checkedName } from '../registry/checked-name';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { ownMembersIn, sourcesOf, type Member } from './class-source';
import type { CircuitBrokenOptions } from './decorator-types';
import { SharedCall } from './shared-call';

/** The metadata key under which a decorated method keeps its `MethodCircuits`. */
export const METHOD_CIRCUITS = 'ofetch-breaker:circuits';

/** Where a method was declared. A standard decorator is not told the class. */
export interface MethodSite extends Member {
  readonly declaredOn?: object;
  /** Whether it is the class that was decorated. */
  readonly isClassWide?: boolean;
}

/** What holds for a method's calls on one concrete class. */
interface Binding {
  readonly type: object | undefined;
  /** The circuit's name, unless a function gives one for each call. */
  readonly name: string;
  readonly mayNest: boolean;
}

/** The keys of the methods, in any class, that can share a circuit with another. */
const sharingKeys = new Set<string | symbol>();

/** The circuit's name for each decorated class, whichever of its decorators asks. */
const classNames = new WeakMap<CircuitBreakerRegistry, WeakMap<object, string>>();

/** Finds the circuit for each call of one decorated method. */
export class MethodCircuits {
  readonly caller: CallerLayer;
  readonly site: MethodSite;
  readonly #registry: CircuitBreakerRegistry;
  readonly #name: CircuitBrokenOptions['name'];
  readonly #isSharing: boolean;
  readonly #bindings = new WeakMap<object, Binding>();
  /** Most methods are only ever called on one class. */
  #latest: Binding | undefined;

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
    this.#isSharing = name !== undefined || site.isClassWide === true;
    if (this.#isSharing) sharingKeys.add(site.key);
  }

  /** What a call on `self` asks for admission. */
  gateFor(self: unknown, args: unknown[]): Gate {
    const binding = this.#bindingFor(self);
    const circuit = this.#circuitFor(binding, self, args);
    return binding.mayNest ? new SharedCall(circuit) : circuit;
  }

  /** Puts the circuit in its registry before any call on `self`, unless only a call can name it. */
  register(self: object): void {
    if (typeof this.#name === 'function') return;
    this.#circuitFor(this.#bindingFor(self), self, []).expect(this.caller);
  }

  /** The concrete class of a call on `self`. */
  classOf(self: unknown): object | undefined {
    // A method that was detached from its object has no `this`.
    const receiver = self ?? this.site.declaredOn;
    return this.site.isStatic ? receiver : receiver?.constructor;
  }

  /** The circuits of a `name` function can be evicted; a method's own cannot. */
  #circuitFor({ name }: Binding, self: unknown, args: unknown[]): OriginCircuit {
    const given = this.#name;
    return typeof given === 'function'
      ? this.#registry.obtain(checkedName(given.apply(self, args)), false)
      : this.#registry.obtain(name, true);
  }

  #bindingFor(self: unknown): Binding {
    const type = this.classOf(self);
    if (this.#latest && this.#latest.type === type) return this.#latest;
    return (this.#latest = remembered(this.#bindings, type ?? this, () => ({
      type,
      name: this.#nameFor(type),
      // Following calls across `await` slows every promise of the process on Node 20 and 22, so it is
      // done only for a class that calls such a method of its own.
      mayNest: this.#isSharing && ownMembersIn(sourcesOf(type)).some((it) => sharingKeys.has(it)),
    })));
  }

  /** `Class` or `Class.method` for the first to ask for that, with `#2` for the second, and so on. */
  #nameFor(type: { name?: string } | undefined): string {
    const [registry, given] = [this.#registry, this.#name];
    if (given !== undefined) return typeof given === 'string' ? given : '';
    const label = type?.name || 'anonymous';
    if (!this.site.isClassWide) return registry.nameForMethod(`${label}.${String(this.site.key)}`);
    const names = remembered(classNames, registry, () => new WeakMap<object, string>());
    return remembered(names, type ?? this, () => registry.nameForMethod(label));
  }
}

function remembered<Key extends object, Value>(
  known: WeakMap<Key, Value>,
  key: Key,
  make: () => Value,
): Value {
  const value = known.get(key) ?? make();
  known.set(key, value);
  return value;
}
