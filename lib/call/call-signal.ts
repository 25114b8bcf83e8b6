import { markEnding } from '../classify/finding';
import { TimeoutError } from '../errors/timeout-error';
import { MAX_DELAY, onAbort, type Timer } from '../support/abort';
import { monotonicClock } from '../support/clock';

/** A timer that is this late, and late by half its time or a second, was held up by this process. */
const MIN_STALL = 100;

/** After `ms`, calls `end` with a `TimeoutError`. If the timer was held up, that blames this process. */
export function startDeadline(ms: number, end: (error: Error) => void, message?: string): Timer {
  const dueAt = monotonicClock.now() + ms;
  const fire = (): void => {
    // The answer may have been waiting to be read for as long as the event loop stood still.
    const hasStalled = monotonicClock.now() - dueAt > Math.max(MIN_STALL, Math.min(ms / 2, 1000));
    const error = new TimeoutError(message);
    end(hasStalled ? markEnding(error, 'local-fault') : error);
  };
  return setTimeout(fire, Math.min(ms, MAX_DELAY));
}

/** The signal of one call. It follows the caller's signal, and can be given a deadline. */
export class CallSignal {
  /** Set once its deadline has passed. */
  timedOut: Error | undefined;
  /** Why it aborted. React Native's signals do not keep that. */
  reason: unknown;
  #timer: Timer | undefined;
  #unfollow: (() => void) | undefined;

  constructor(private readonly controller = new AbortController()) {}

  /** Runtimes make the signal at the first read, and that is most of a deadline's cost. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Aborts with `source`'s reason when it aborts. */
  follow(source: AbortSignal | undefined): void {
    if (source?.aborted) this.abort(source.reason);
    this.#unfollow = source && onAbort(source, () => this.abort(source.reason));
  }

  /** Aborts with a `TimeoutError` after `ms`, or never. `first` hears of that before the signal's listeners. */
  expireAfter(ms?: number, first?: (error: Error) => void, message?: string): void {
    const expire = (error: Error): void => {
      this.timedOut = error;
      first?.(error);
      this.abort(error);
    };
    clearTimeout(this.#timer);
    if (ms) this.#timer = startDeadline(ms, expire, message);
  }

  /** Leaves no timer and no listener behind. */
  dispose(): void {
    clearTimeout(this.#timer);
    this.#unfollow?.();
  }

  abort(reason: unknown): void {
    this.reason ??= reason;
    this.controller.abort(reason);
  }
}
