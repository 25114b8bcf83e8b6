import { fromNode } from './values';

/** Makes a value known to whatever a function calls. It is the part of `AsyncLocalStorage` used here. */
export interface Scope<Value> {
  getStore(): Value | undefined;
  run<Result>(value: Value | undefined, fn: () => Result): Result;
  /** Drops every value, and the cost of keeping them, until the next `run`. */
  disable?(): void;
}

/** A scope that ends at the function's first `await`. It costs next to nothing, on any runtime. */
export class SyncScope<Value> implements Scope<Value> {
  #value: Value | undefined;

  getStore(): Value | undefined {
    return this.#value;
  }

  run<Result>(value: Value | undefined, fn: () => Result): Result {
    const outer = this.#value;
    this.#value = value;
    try {
      return fn();
    } finally {
      this.#value = outer;
    }
  }
}

/** A scope that lasts across `await`, where the runtime has one. */
export function newAsyncScope<Value>(): Scope<Value> | undefined {
  const Storage = fromNode('async_hooks', 'AsyncLocalStorage') as typeof SyncScope | undefined;
  return Storage && new Storage();
}
