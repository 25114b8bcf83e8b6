import { CallSignal } from '../call/call-signal';
import { markEnding } from '../classify/finding';
import { attempt } from '../support/reject-later';
import { unlessThrown } from '../support/values';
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
const usedSignals = new WeakMap<AbortSignal, { standIn?: AbortController; sharers: number }>();

function standInFor(signal: AbortSignal): AbortController | undefined {
  const use = usedSignals.get(signal);
  if (!use) usedSignals.set(signal, { sharers: 0 });
  else if (use.sharers++ % MAX_SHARERS === 0) use.standIn = new AbortController();
  return use?.standIn;
}

/** Stops following a signal for a body whose end nobody saw. Older dates of workerd lack the class. */
const dropped = unlessThrown(() => new FinalizationRegistry((own: CallSignal) => own.dispose()));

/** One request on the wire, with its deadline and its signal. */
export class Exchange {
  /** The caller's signal. */
  readonly signal: AbortSignal | undefined;
  /** Whether the request reached the transport. */
  isSent = false;
  /** Has the signal that the transport is given, unless that is the caller's. */
  #own: CallSignal | undefined;
  #isSignalShared = false;
  #hadSpentBody = false;

  constructor(
    private readonly transport: Transport,
    readonly request: Target,
    readonly options: Init,
    readonly timeout?: number,
  ) {
    this.signal = signalOf(this);
  }

  get isAborted(): boolean {
    return this.#own?.timedOut !== undefined || this.signal?.aborted === true;
  }

  /** Never throws. Follow it with `fail`, `stream` or `end`. */
  send(): Promise<Response> {
    const { transport, request, options, signal, timeout } = this;
    return attempt(() => {
      this.#hadSpentBody = hasSpentBody(this);
      const standIn = signal && options?.signal ? standInFor(signal) : undefined;
      if (timeout || standIn) this.#own = new CallSignal(timeout ? undefined : standIn);
      this.#isSignalShared = !!standIn;
      this.#own?.follow(signal);
      this.#own?.expireAfter(timeout, undefined, TIMED_OUT);
      const init = this.#own ? amend(options, { signal: this.#own.signal }) : options;
      this.isSent = true;
      return transport(request, init as RequestInit);
    });
  }

  /** Ends an exchange that got no response. Returns what the circuit should judge. */
  fail(error: unknown): unknown {
    const isOurs = unlessThrown(() => isCallersFault(error, this, this.#hadSpentBody));
    if (isOurs) markEnding(error as object, 'never-asked');
    return this.end(error);
  }

  /** Leaves no timer and no listener. If it ends in an error, returns what the circuit should judge. */
  end(error?: unknown): unknown {
    this.#own?.dispose();
    return this.#own?.timedOut ?? error;
  }

  /** Leaves the body to the caller, whose signal can still abort it. The deadline is over. */
  stream(response: Response): BodyWatch | undefined {
    const [signal, own] = [this.signal, this.#own];
    const watch = BodyWatch.of(response);
    this.end();
    if (!signal) return watch;
    // This also keeps the requests, whose signals go dead when they are collected.
    const end = (how?: BodyEnd): unknown => how === 'unseen' || this.end();
    watch?.onEnd(end);
    if (!own) return watch;

    const follow = (): void => {
      own.follow(signal);
      if (watch) dropped?.register(watch, own);
    };
    // A body that is dropped unread must leave no listener on a signal that goes on being used.
    if (watch && this.#isSignalShared) watch.onRead(follow);
    else if (watch ?? unlessThrown(() => (response.body as NodeBody).once('close', end))) follow();
    return watch;
  }
}

/** The body of a response from node-fetch. */
type NodeBody = Response['body'] & { once(event: 'close', listener: () => void): object };
