import { CallSignal } from '../call/call-signal';
import { markEnding } from '../classify/marked-ending';
import { field } from '../errors/find-cause';
import { TimeoutError } from '../errors/timeout-error';
import { rejectLater } from '../support/reject-later';
import { BodyWatch } from './body-watch';
import type { Transport } from './http-types';
import { hasBrokenBody, hasSpentBody, isMalformed, isTypeError } from './malformed-request';
import { amend, asRequest, signalOf, type Init, type Target } from './request-parts';

/** ofetch's words, for code that looks for them. */
const TIMED_OUT = '[TimeoutError]: The operation was aborted due to timeout';

/** The signals that a call has passed on. Later calls do not, because `fetch` leaves a listener for each. */
const usedSignals = new WeakSet<AbortSignal>();

/** The body of a response from node-fetch. */
interface NodeStream {
  once(event: 'close', listener: () => void): void;
}

/** One request on the wire, with its deadline and its signal. */
export class Exchange {
  readonly request: Target;
  readonly options: Init;
  /** The caller's signal. */
  readonly signal: AbortSignal | undefined;
  readonly timeout: number | undefined;
  readonly #transport: Transport;
  #own: CallSignal | undefined;
  #follower: Request | undefined;
  #timedOut: TimeoutError | undefined;
  #isSent = false;
  #isSignalShared = false;
  #hadSpentBody = false;

  constructor(transport: Transport, request: Target, options: Init, timeout: number | undefined) {
    this.#transport = transport;
    this.request = request;
    this.options = options;
    this.signal = signalOf(request, options);
    this.timeout = timeout;
  }

  /** Whether the request reached the transport. */
  get isSent(): boolean {
    return this.#isSent;
  }

  get isAborted(): boolean {
    return this.#timedOut !== undefined || this.signal?.aborted === true;
  }

  /** Never throws. Follow it with `fail`, `stream` or `end`. */
  send(): Promise<Response> {
    const { request, options, signal, timeout } = this;
    this.#isSent = true;
    this.#hadSpentBody = hasSpentBody(asRequest(request), options);
    if (signal && options?.signal) {
      this.#isSignalShared = usedSignals.has(signal);
      if (!this.#isSignalShared) usedSignals.add(signal);
    }
    const own = timeout || this.#isSignalShared ? (this.#own = new CallSignal()) : undefined;
    if (signal) own?.follow(signal);
    if (timeout) own?.expireAfter(timeout, () => (this.#timedOut = new TimeoutError(TIMED_OUT)));
    try {
      const init = own ? amend(options, { signal: own.signal }) : (options as RequestInit);
      return Promise.resolve(this.#transport(request, init));
    } catch (error) {
      return rejectLater(error);
    }
  }

  /** Ends an exchange that got no response. Returns what the circuit should judge. */
  fail(error: unknown): unknown {
    const { request, options } = this;
    const isCallersFault =
      isTypeError(error) &&
      (this.#hadSpentBody ||
        hasBrokenBody(request, options, error) ||
        isMalformed(request, options));
    if (isCallersFault) markEnding(error, 'never-asked');
    return this.end(error);
  }

  /** Leaves no timer and no listener. If it ends in an error, returns what the circuit should judge. */
  end(error?: unknown): unknown {
    this.#own?.dispose();
    return this.#timedOut ?? error;
  }

  /** Leaves the body to the caller, whose signal can still abort it. The deadline is over. */
  stream(response: Response): BodyWatch | undefined {
    this.end();
    const watch = BodyWatch.of(response);
    if (this.signal) this.#followDuringBody(this.signal, response, watch);
    return watch;
  }

  #followDuringBody(signal: AbortSignal, response: Response, watch: BodyWatch | undefined): void {
    const own = this.#own;
    // This also keeps the requests, whose signals go dead when they are collected.
    const end = (): unknown => this.end();
    watch?.onEnd(end);
    if (!own) return;

    if (watch) {
      // Nothing tells of a body that is dropped unread, so that must leave no listener of ours.
      if (!this.#isSignalShared) this.#follower = followerOf(signal);
      if (this.#follower) own.follow(this.#follower.signal);
      else watch.onRead(own.follow.bind(own, signal));
    } else if (field(response.body, 'once')) {
      own.follow(signal);
      (response.body as unknown as NodeStream).once('close', end);
    }
  }
}

/** A `Request` follows a signal as `fetch` does: until it is collected. It may not take a polyfill's. */
function followerOf(signal: AbortSignal): Request | undefined {
  try {
    return new Request('http://localhost', { signal });
  } catch {
    return undefined;
  }
}
