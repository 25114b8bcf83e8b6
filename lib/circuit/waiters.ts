import { MAX_DELAY, onAbort, type Timer } from '../support/abort';
import { monotonicClock, type SteadyClock } from '../support/clock';
import type { ManualClock } from '../support/manual-clock';

/** Those who wait for a circuit to change, or for its time to pass. They share one timer. */
export class Waiters {
  /** For each, how it ends, and the milliseconds that it would go on waiting if nothing changed. */
  readonly all = new Map<() => void, () => number>();
  #timer: Timer | undefined;
  #timerAt = Infinity;

  constructor(private readonly clock: SteadyClock) {}

  /** Resolves when `remaining` gives 0 or less. An abort rejects it with the signal's reason. */
  async until(remaining: () => number, signal: AbortSignal | undefined): Promise<void> {
    const { circuitWaiters: listeners } = this.clock.source as Partial<ManualClock>;
    await new Promise<void>((resolve) => {
      const finish = (): void => {
        unfollow?.();
        this.all.delete(finish);
        if (this.all.size === 0) listeners?.delete(this.review);
        if (this.all.size === 0) this.review();
        resolve();
      };
      const unfollow = signal && onAbort(signal, finish);
      this.all.set(finish, remaining);
      listeners?.add(this.review);
      this.#ask(finish, signal?.aborted ? 0 : remaining());
    });
    if (signal?.aborted) throw signal.reason;
  }

  /** Asks every waiter again, after anything that may have changed its answer. */
  readonly review = (): void => {
    clearTimeout(this.#timer);
    this.#timerAt = Infinity;
    for (const [finish, remaining] of this.all) this.#ask(finish, remaining());
  };

  #ask(finish: () => void, ms: number): void {
    const at = monotonicClock.now() + ms;
    if (ms <= 0) finish();
    else if (at < this.#timerAt) {
      clearTimeout(this.#timer);
      this.#timerAt = at;
      this.#timer = setTimeout(this.review, Math.min(Math.ceil(ms), MAX_DELAY));
    }
  }
}
