import type { LayerOptions } from '../options/circuit-options';
import type { CallerLayer } from '../options/settings';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** Written as methods, so that a function may declare the method's own `this` and argument types. */
interface MethodCallbacks {
  name(this: unknown, ...args: unknown[]): string;
  fallback(this: unknown, error: unknown, ...args: unknown[]): unknown;
}

/** What `@CircuitBroken()` takes. */
export interface CircuitBrokenOptions extends LayerOptions {
  /**
   * A string shares a circuit between methods. A function, called with the method's `this` and
   * arguments, names one for each call. Default: `Class.method`, or `Class` on a class.
   */
  name?: string | MethodCallbacks['name'];
  /** The registry that holds the circuit. Default: `defaultRegistry`. */
  registry?: CircuitBreakerRegistry;
  /**
   * After this many milliseconds, abort `currentSignal()` and reject with a `TimeoutError`. For an
   * async generator it runs until the first item. Default: none.
   */
  timeout?: number;
  /** The milliseconds that an async generator's reader may wait for each later item. Default: none. */
  idleTimeout?: number;
  /**
   * Gives the result of a call that failed or was refused, or the items of a generator that had yielded
   * none. Called with the method's `this`.
   */
  fallback?: MethodCallbacks['fallback'];
}

/** One decorator's options, with those that are about the circuit as its `layer`. */
export interface Decoration extends Omit<CircuitBrokenOptions, keyof LayerOptions> {
  readonly registry: CircuitBreakerRegistry;
  readonly layer: CallerLayer;
}

type Returning<Result> = (...args: never[]) => Result;

/** A method that can be guarded: one that returns a promise, or an async generator. */
type GuardedMethod = Returning<PromiseLike<unknown> | AsyncIterable<unknown>>;
type ObservableLike = Record<'subscribe' | 'pipe', unknown>;

/** Also fits a promise of `any`, `never` or nothing, which `Checked` lets through. */
type ObservableMethod = Returning<PromiseLike<ObservableLike | null | undefined>>;

/** An Observable fails after its promise has resolved, where the circuit would never see it. */
type Checked<M extends ObservableMethod, Decorated> = 0 extends 1 & Awaited<ReturnType<M>>
  ? Decorated
  : [Extract<Awaited<ReturnType<M>>, ObservableLike>] extends [never]
    ? Decorated
    : 'Guard an Observable with withCircuit() from ofetch-breaker/nest';

type Key = string | symbol;
type Described<M> = TypedPropertyDescriptor<M>;

/** A decorator of classes and of their async methods, in either of TypeScript's decorator modes. */
export interface CircuitBrokenDecorator {
  (type: { readonly prototype: unknown }, context?: { kind: 'class' }): void;
  // Observables have overloads of their own: a conditional type would reject a generic class's methods.
  <M extends ObservableMethod>(method: M, context: { kind: 'method' }): Checked<M, M>;
  <M extends GuardedMethod>(method: M, context: { kind: 'method' }): M;
  <M extends ObservableMethod>(owner: object, key: Key, it: Described<M>): Checked<M, Described<M>>;
  <M extends GuardedMethod>(owner: object, key: Key, it: Described<M>): Described<M>;
}
