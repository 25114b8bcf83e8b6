/**
 * For a `then` handler to return in place of throwing. A throw costs more than a whole call, because
 * the engine works out where it happened.
 */
export function rejection(reason: unknown): PromiseLike<never> {
  return { then: (_, reject) => reject?.(reason) as never };
}

/**
 * `Promise.reject`, one microtask later. By then the caller has attached its handler, which spares
 * the runtime its tracking of unhandled rejections: half the cost of a refusal.
 */
export function rejectLater(reason: unknown): Promise<never> {
  return Promise.resolve(rejection(reason));
}

/** A function's result or error as a promise, without the extra turns of an `async` function. */
export function attempt<Result>(fn: () => Result | PromiseLike<Result>): Promise<Result> {
  try {
    return Promise.resolve(fn());
  } catch (error) {
    return rejectLater(error);
  }
}
