import type { RawHeaders, WireCall } from './wire-call';

type Method = (...args: unknown[]) => unknown;

/** What undici tells of a request. It has two sets of methods, and goes by which ones a handler has. */
export type Handler = Partial<Record<string, Method>>;

interface Observer {
  call: WireCall;
  handler: Handler;
}

/** The set of undici 7 and earlier. */
const OLDER = {
  onConnect(this: Observer, abort: Method, context: unknown) {
    const abortCall = (reason: unknown): unknown => {
      this.call.aborted(reason);
      return abort(reason);
    };
    return this.handler.onConnect?.(abortCall, context);
  },
  onHeaders(this: Observer, status: number, headers: RawHeaders, ...rest: unknown[]) {
    this.call.answered(status, headers);
    return this.handler.onHeaders?.(status, headers, ...rest);
  },
  onUpgrade(this: Observer, status: number, headers: RawHeaders, socket: unknown) {
    this.call.upgraded();
    return this.handler.onUpgrade?.(status, headers, socket);
  },
  onData(this: Observer, chunk: unknown) {
    return this.handler.onData?.(chunk);
  },
  onComplete(this: Observer, trailers: unknown) {
    this.call.completed();
    return this.handler.onComplete?.(trailers);
  },
  onError(this: Observer, error: unknown) {
    this.call.failed(error);
    return this.handler.onError?.(error);
  },
};

/** The set of undici 7 and later. */
const NEWER = {
  onRequestStart: forward('onRequestStart'),
  onResponseStart(
    this: Observer,
    control: unknown,
    status: number,
    headers: RawHeaders,
    text: unknown,
  ) {
    this.call.answered(status, headers);
    return this.handler.onResponseStart?.(control, status, headers, text);
  },
  onRequestUpgrade(this: Observer, ...args: unknown[]) {
    this.call.upgraded();
    return this.handler.onRequestUpgrade?.(...args);
  },
  onResponseData: forward('onResponseData'),
  onResponseEnd(this: Observer, control: unknown, trailers: unknown) {
    this.call.completed();
    return this.handler.onResponseEnd?.(control, trailers);
  },
  onResponseError(this: Observer, control: { aborted: boolean } | undefined, error: unknown) {
    if (control?.aborted) this.call.aborted(error);
    else this.call.failed(error);
    return this.handler.onResponseError?.(control, error);
  },
};

const IN_EITHER = ['onBodySent', 'onRequestSent', 'onResponseStarted'].map(
  (key) => [key, forward(key)] as const,
);
const [older, newer, both] = [OLDER, NEWER, { ...OLDER, ...NEWER }].map((methods) => ({
  ...methods,
  ...Object.fromEntries(IN_EITHER),
}));

/** A handler that tells `call` first. A `Proxy` would cost a twentieth of the throughput. */
export function observeHandler(handler: Handler, call: WireCall): Handler {
  const methods = handler.onRequestStart ? (handler.onConnect ? both : newer) : older;
  const observer = Object.create(methods) as Observer;
  observer.call = call;
  observer.handler = handler;
  return observer as unknown as Handler;
}

function forward(key: string): Method {
  return function (this: Observer, ...args) {
    return this.handler[key]?.(...args);
  };
}
