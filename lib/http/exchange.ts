import type { FetchResponse } from 'ofetch';
import { markEnding } from '../classify/marked-ending';
import { TimeoutError } from '../errors/timeout-error';
import { CallSignal } from '../call/call-signal';
import type { Transport } from './http-types';
import { hasBrokenBody, hasSpentBody, isMalformed, isTypeError } from './malformed-request';
import { amend, asRequest, signalOf, type Init, type Target } from './request-parts';
import { onStreamEnd } from './stream-end';

/** ofetch's words, for code that looks for them. */
const TIMED_OUT = '[TimeoutError]: The operation was aborted due to timeout';

/** One request on the wire, with its own deadline and its own signal. */
export class Exchange {
  /** Set when the deadline has passed. */
  timedOut: TimeoutError | undefined;
  /** The caller's signal. */
  readonly signal: AbortSignal | undefined;
  /** Held while a stream is open, because a `Request`'s signal goes dead when it is collected. */
  readonly #target: Target;
  readonly #init: Init;
  #own: CallSignal | undefined;
  #hadSpentBody = false;

  constructor(target: Target, init: Init) {
    this.#target = target;
    this.#init = init;
    this.signal = signalOf(target, init);
  }

  get isAborted(): boolean {
    return this.timedOut !== undefined || this.signal?.aborted === true;
  }

  /** Never throws. A caller's signal is not passed on: `fetch` leaves a listener on it for each request. */
  send(transport: Transport | undefined, timeout: number | undefined): Promise<Response> {
    let init = this.#init;
    try {
      if (this.signal?.aborted) throw this.signal.reason;
      this.#hadSpentBody = hasSpentBody(asRequest(this.#target), init);
      if (init?.signal ? this.signal : timeout) {
        const own = (this.#own = new CallSignal());
        if (this.signal) own.follow(this.signal);
        if (timeout) own.expireAfter(timeout, () => (this.timedOut = new TimeoutError(TIMED_OUT)));
        init = amend(init, { signal: own.signal });
      }
      return Promise.resolve((transport ?? fetch)(this.#target, init as RequestInit));
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Ends an exchange that got no response. Returns what the circuit should judge. */
  fail(error: unknown): unknown {
    this.end();
    const init = this.#init;
    if (
      isTypeError(error) &&
      (this.#hadSpentBody ||
        hasBrokenBody(this.#target, init, error) ||
        isMalformed(this.#target, init))
    ) {
      markEnding(error, 'never-asked');
    }
    return this.timedOut ?? error;
  }

  /** Ends an exchange that got its response. The caller can still abort a body that is left to stream. */
  finish(response: FetchResponse<unknown>, parsed: boolean): void {
    if (!this.#own) return;
    const stream = this.signal && (!parsed || response._data === response.body) && response.body;
    this.#own.clearDeadline();
    if (stream) onStreamEnd(stream, this.end.bind(this));
    else this.end();
  }

  end(): void {
    this.#own?.dispose();
  }
}
