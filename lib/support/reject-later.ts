/**
 * For a `then` handler to return in place of throwing. A throw costs more than a whole call, because
 * the engine works out where it happened.
 */
export function rejection(reason: unknown): PromiseLike<never> {
  const then = (_: unknown, reject: (reason: unknown) => void): void => {
    reject(reason);
  };
  return { then } as PromiseLike<never>;
}

/**
 * `Promise.reject`, one microtask later. By then the caller has attached its handler, which spares
 * the runtime its tracking of unhandled rejections: half the cost of a refusal.
 */
export function rejectLater(reason: unknown): Promise<never> {
  return Promise.resolve(rejection(reason));
}
