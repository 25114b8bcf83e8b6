import { onAbort } from '../support/on-abort';
import { startDeadline } from './deadline';

/** The signal of one call. It follows the caller's signal, and can be given a deadline. */
export class CallSignal {
  readonly #controller = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #unfollow: (() => void) | undefined;
  #reason: unknown;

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

  /** Aborts after `ms`, with what `expire` returns. */
  expireAfter(ms: number, expire: () => Error): void {
    this.#timer = startDeadline(ms, expire, (error) => {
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
