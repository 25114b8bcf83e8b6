import { markEnding } from '../classify/marked-ending';
import { monotonicClock } from '../support/clock';
import { MAX_DELAY } from '../support/delay';
import { onAbort } from '../support/on-abort';

/** A timer that is this late, and late by half its time or a second, was held up by this process. */
const MIN_STALL = 100;

/** The signal of one call. It follows the caller's signal, and can be given a deadline. */
export class CallSignal {
  readonly #controller = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #unfollow: (() => void) | undefined;

  /** Runtimes make the signal at the first read, and that is most of a deadline's cost. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Aborts with `source`'s reason when it aborts. */
  follow(source: AbortSignal): void {
    const abort = (): void => {
      this.#controller.abort(source.reason);
    };
    if (source.aborted) abort();
    this.#unfollow = onAbort(source, abort);
  }

  /** Aborts after `ms`, with what `expire` returns. */
  expireAfter(ms: number, expire: () => Error): void {
    const dueAt = monotonicClock.now() + ms;
    const abort = (): void => {
      const error = expire();
      // The answer may have been waiting to be read for as long as the event loop stood still.
      const stall = Math.max(MIN_STALL, Math.min(ms / 2, 1000));
      if (monotonicClock.now() - dueAt > stall) markEnding(error, 'local-fault');
      this.#controller.abort(error);
    };
    this.#timer = setTimeout(abort, Math.min(ms, MAX_DELAY));
  }

  /** Drops the deadline, and goes on following. */
  clearDeadline(): void {
    clearTimeout(this.#timer);
  }

  /** Leaves no timer and no listener behind. */
  dispose(): void {
    this.clearDeadline();
    this.#unfollow?.();
  }
}
