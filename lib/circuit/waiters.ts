import { monotonicClock, type SteadyClock } from '../support/clock';
import { MAX_DELAY } from '../support/delay';
import { onAbort } from '../support/on-abort';

interface Waiter {
  /** The milliseconds that it would go on waiting if nothing changed. */
  remaining(): number;
  finish(): void;
}

/** Those who wait for a circuit to change, or for its time to pass. They share one timer. */
export class Waiters {
  readonly #all = new Set<Waiter>();
  readonly #clock: SteadyClock;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #timerAt = Infinity;
  #unfollowClock: (() => void) | undefined;

  constructor(clock: SteadyClock) {
    this.#clock = clock;
  }

  get size(): number {
    return this.#all.size;
  }

  /** Resolves when `remaining` gives 0 or less. An abort rejects it with the signal's reason. */
  until(remaining: () => number, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      if (signal?.aborted) throw signal.reason;
      const finish = (): void => {
        unfollow?.();
        this.#all.delete(waiter);
        if (this.#all.size === 0) this.#rest();
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      const unfollow = signal && onAbort(signal, finish);
      const waiter = { remaining, finish };
      this.#all.add(waiter);
      this.#unfollowClock ??= this.#clock.onAdvance(this.review);
      this.#reviewOne(waiter);
    });
  }

  /** Asks every waiter again, after anything that may have changed its answer. */
  readonly review = (): void => {
    this.#clearTimer();
    for (const waiter of this.#all) this.#reviewOne(waiter);
  };

  #reviewOne(waiter: Waiter): void {
    const ms = waiter.remaining();
    const at = monotonicClock.now() + ms;
    if (ms <= 0) waiter.finish();
    else if (at < this.#timerAt) {
      this.#clearTimer();
      this.#timerAt = at;
      this.#timer = setTimeout(this.review, Math.min(Math.ceil(ms), MAX_DELAY));
    }
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timerAt = Infinity;
  }

  #rest(): void {
    this.#clearTimer();
    this.#unfollowClock?.();
    this.#unfollowClock = undefined;
  }
}
