import type { RawHeaders, WireCall } from './wire-call';

type Method = (...args: unknown[]) => unknown;

/** What undici tells of a request. It has two sets of methods, and goes by which ones a handler has. */
export type Handler = Partial<Record<string, Method>>;

/** For each method, what a call is told before the handler is, if anything. */
type Reactions = Record<string, ((call: WireCall, args: never) => unknown) | undefined>;

const IN_EITHER = { onBodySent: undefined, onRequestSent: undefined, onResponseStarted: undefined };

/** The set of undici 7 and earlier. */
const OLDER: Reactions = {
  onConnect(call, args: [abort: Method]) {
    const [abort] = args;
    args[0] = (reason) => (call.aborted(reason), abort(reason));
  },
  onHeaders: (call, [status, headers]: [number, RawHeaders]) => call.answered(status, headers),
  onUpgrade: (call) => call.upgraded(),
  onData: undefined,
  onComplete: (call) => call.completed(),
  onError: (call, [error]: [unknown]) => call.failed(error),
};

/** The set of undici 7 and later. Each method is first given the request's controller. */
const NEWER: Reactions = {
  onRequestStart: undefined,
  onResponseStart: (call, args: [unknown, number, RawHeaders]) => call.answered(args[1], args[2]),
  onRequestUpgrade: OLDER.onUpgrade,
  onResponseData: undefined,
  onResponseEnd: OLDER.onComplete,
  onResponseError: (call, [control, error]: [{ aborted: boolean } | undefined, unknown]) =>
    control?.aborted ? call.aborted(error) : call.failed(error),
};

const [older, newer, both] = [OLDER, NEWER, { ...OLDER, ...NEWER }].map((reactions) => {
  const prototype: Handler = {};
  for (const [key, react] of Object.entries<Reactions[string]>({ ...reactions, ...IN_EITHER })) {
    prototype[key] = function (this: { call: WireCall; handler: Handler }, ...args) {
      react?.(this.call, args as never);
      return this.handler[key]?.(...args);
    };
  }
  return prototype;
});

/** A handler that tells `call` first. A `Proxy` would cost a twentieth of the throughput. */
export function observeHandler(handler: Handler, call: WireCall): Handler {
  const methods = handler.onRequestStart ? (handler.onConnect ? both : newer) : older;
  return Object.assign(Object.create(methods) as Handler, { call, handler });
}
