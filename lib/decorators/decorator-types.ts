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

/** A method that returns a promise. */
type AsyncMethod = (...args: never[]) => PromiseLike<unknown>;

/** A method that can be guarded: one that returns a promise, or an async generator. */
type GuardedMethod = (...args: never[]) => PromiseLike<unknown> | AsyncIterable<unknown>;

interface ObservableLike {
  subscribe: unknown;
  pipe: unknown;
}

/** Also fits a promise of `any`, `never` or nothing, which `UnlessObservable` lets through. */
type ObservableMethod = (...args: never[]) => PromiseLike<ObservableLike | null | undefined>;

/** An Observable fails after its promise has resolved, where the circuit would never see it. */
type UnlessObservable<Method extends AsyncMethod, Decorated> = 0 extends 1 &
  Awaited<ReturnType<Method>>
  ? Decorated
  : [Extract<Awaited<ReturnType<Method>>, ObservableLike>] extends [never]
    ? Decorated
    : 'Guard an Observable with withCircuit() from ofetch-breaker/nest';

/** A decorator of classes and of their async methods, in either of TypeScript's decorator modes. */
export interface CircuitBrokenDecorator {
  (type: { readonly prototype: unknown }, context?: { kind: 'class' }): void;
  // Observables have overloads of their own: a conditional type would reject a generic class's methods.
  <Method extends ObservableMethod>(
    method: Method,
    context: { kind: 'method' },
  ): UnlessObservable<Method, Method>;
  <Method extends GuardedMethod>(method: Method, context: { kind: 'method' }): Method;
  <Method extends ObservableMethod>(
    target: object,
    key: string | symbol,
    descriptor: TypedPropertyDescriptor<Method>,
  ): UnlessObservable<Method, TypedPropertyDescriptor<Method>>;
  <Method extends GuardedMethod>(
    target: object,
    key: string | symbol,
    descriptor: TypedPropertyDescriptor<Method>,
  ): TypedPropertyDescriptor<Method>;
}
