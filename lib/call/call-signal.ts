import { onAbort } from '../support/on-abort';
import { startDeadline } from './deadline';

/** The signal of one call. It follows the caller's signal, and can be given a deadline. */
export class CallSignal {
  /** Set once its deadline has passed. */
  timedOut: Error | undefined;
  readonly #controller: AbortController;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #unfollow: (() => void) | undefined;
  #reason: unknown;

  constructor(controller = new AbortController()) {
    this.#controller = controller;
  }

  /** Runtimes make the signal at the first read, and that is most of a deadline's cost. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** Why it aborted. React Native's signals do not keep that. */
  get reason(): unknown {
    return this.#reason;
  }

  /** Aborts with `source`'s reason when it aborts. */
  follow(source: AbortSignal): void {
    const abort = (): void => {
      this.abort(source.reason);
    };
    if (source.aborted) abort();
    this.#unfollow = onAbort(source, abort);
  }

  /** Aborts with a `TimeoutError` after `ms`. `first` hears of that before the signal's listeners. */
  expireAfter(ms: number, message?: string, first?: (error: Error) => void): void {
    this.#timer = startDeadline(ms, message, (error) => {
      this.timedOut = error;
      first?.(error);
      this.abort(error);
    });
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

  abort(reason: unknown): void {
    this.#reason ??= reason;
    this.#controller.abort(reason);
  }
}
