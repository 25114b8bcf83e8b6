import { startDeadline } from '../call/deadline';
import { markEnding } from '../classify/marked-ending';
import { TimeoutError } from '../errors/timeout-error';
import { onAbort } from '../support/on-abort';
import { rejectLater } from '../support/reject-later';
import { unlessThrown } from '../support/unless-thrown';
import { BodyWatch, type BodyEnd } from './body-watch';
import type { Transport } from './http-types';
import { hasSpentBody, isCallersFault } from './malformed-request';
import { amend, signalOf, type Init, type Target } from './request-parts';

/** ofetch's words, for code that looks for them. */
const TIMED_OUT = '[TimeoutError]: The operation was aborted due to timeout';

/** As many listeners as a signal takes without a warning. */
const MAX_SHARERS = 10;

/**
 * `fetch` leaves a listener on a signal for each request, so only the first call passes a signal on. Later
 * ones pass a stand-in that follows it, and share that, because a new signal costs more than a whole call.
 */
const usedSignals = new WeakMap<
  AbortSignal,
  { standIn: AbortController; sharers: number } | null
>();

function standInFor(signal: AbortSignal): AbortController | undefined {
  let use = usedSignals.get(signal);
  if (use === undefined) return void usedSignals.set(signal, null);
  if (!use || ++use.sharers > MAX_SHARERS) {
    usedSignals.set(signal, (use = { standIn: new AbortController(), sharers: 1 }));
  }
  return use.standIn;
}

/** Stops following a signal for a body whose end nobody saw. Older dates of workerd lack the class. */
const droppedBodies = unlessThrown(
  () =>
    new FinalizationRegistry((unfollow: () => void) => {
      unfollow();
    }),
);

/** One request on the wire, with its deadline and its signal. */
export class Exchange {
  readonly request: Target;
  readonly options: Init;
  /** The caller's signal. */
  readonly signal: AbortSignal | undefined;
  readonly timeout: number | undefined;
  readonly #transport: Transport;
  /** Has the signal that the transport is given, unless that is the caller's. */
  #controller: AbortController | undefined;
  #unfollow: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timedOut: Error | undefined;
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
    try {
      this.#hadSpentBody = hasSpentBody(request, options);
      const standIn = signal && options?.signal ? standInFor(signal) : undefined;
      const controller = (this.#controller = timeout ? new AbortController() : standIn);
      this.#isSignalShared = !!standIn;
      if (signal && controller) this.#follow(signal);
      if (timeout) {
        this.#timer = startDeadline(timeout, timedOut, (error) => {
          controller?.abort((this.#timedOut = error));
        });
      }
      const init = controller ? amend(options, { signal: controller.signal }) : options;
      this.#isSent = true;
      return Promise.resolve(this.#transport(request, init as RequestInit));
    } catch (error) {
      return rejectLater(error);
    }
  }

  /** Ends an exchange that got no response. Returns what the circuit should judge. */
  fail(error: unknown): unknown {
    unlessThrown(() => {
      if (!isCallersFault(error, this.request, this.options, this.#hadSpentBody)) return;
      markEnding(error, 'never-asked');
    });
    return this.end(error);
  }

  /** Leaves no timer and no listener. If it ends in an error, returns what the circuit should judge. */
  end(error?: unknown): unknown {
    clearTimeout(this.#timer);
    this.#unfollow?.();
    return this.#timedOut ?? error;
  }

  /** Leaves the body to the caller, whose signal can still abort it. The deadline is over. */
  stream(response: Response): BodyWatch | undefined {
    const { signal } = this;
    const watch = BodyWatch.of(response);
    this.end();
    if (!signal) return watch;
    // This also keeps the requests, whose signals go dead when they are collected.
    const end = (how?: BodyEnd): unknown => how === 'unseen' || this.end();
    watch?.onEnd(end);
    if (!this.#controller) return watch;

    const follow = this.#follow.bind(this, signal, watch);
    // A body that is dropped unread must leave no listener on a signal that goes on being used.
    if (watch && this.#isSignalShared) watch.onRead(follow);
    else if (watch ?? unlessThrown(() => (response.body as NodeStream).once?.('close', end)))
      follow();
    return watch;
  }

  #follow(signal: AbortSignal, body?: BodyWatch): void {
    const controller = this.#controller;
    const abort = (): void => controller?.abort(signal.reason);
    if (signal.aborted) abort();
    this.#unfollow = onAbort(signal, abort);
    if (body) droppedBodies?.register(body, this.#unfollow);
  }
}

/** The body of a response from node-fetch. */
type NodeStream = Response['body'] & { once?(event: 'close', listener: () => void): object };

function timedOut(): TimeoutError {
  return new TimeoutError(TIMED_OUT);
}
