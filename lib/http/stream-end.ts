/** Node's hook for `stream.finished`. No standard says when a stream that someone else reads has ended. */
const CLOSED = Symbol.for('nodejs.webstream.isClosedPromise');

const collected = new FinalizationRegistry<() => void>((callback) => {
  callback();
});

/** Calls back when a stream has ended or, at the latest, when it is collected. It may call twice. */
export function onStreamEnd(
  stream: ReadableStream & { [CLOSED]?: { promise: Promise<void> } },
  callback: () => void,
): void {
  collected.register(stream, callback);
  stream[CLOSED]?.promise.then(callback, callback);
}
