/**
 * `Promise.reject`, one microtask later. By then the caller has attached its handler, which spares
 * the runtime its tracking of unhandled rejections: half the cost of a refusal.
 */
export function rejectLater(reason: unknown): Promise<never> {
  return new Promise((_, reject) => {
    void Promise.resolve().then(() => {
      reject(reason);
    });
  });
}
