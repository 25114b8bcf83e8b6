/** Makes a value known to whatever a function calls. It is the part of `AsyncLocalStorage` used here. */
export interface Scope<Value> {
  getStore(): Value | undefined;
  run<Result>(value: Value | undefined, fn: () => Result): Result;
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
