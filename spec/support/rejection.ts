/** What a promise rejects with. One that resolves fails the spec. */
export function rejection(promise: PromiseLike<unknown>) {
  return Promise.resolve(promise).then(
    (value) => {
      throw new Error(`Expected a rejection, got ${String(value)}`);
    },
    (error) => error,
  );
}
