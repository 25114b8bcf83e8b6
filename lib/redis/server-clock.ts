import { monotonicClock } from '../support/clock';

/** A reading that is further behind than this is of a clock that has been set back. */
const MAX_LAG = 1000;

/** Redis's time, which is the only one that a fleet shares. It runs behind by a reply's travel time. */
export class ServerClock {
  #offset = 0;

  /** Notes the time in something that has just come from Redis. One that was slow to arrive counts for little. */
  set(serverTime: number): void {
    const lag = this.#offset - (serverTime - monotonicClock.now());
    this.#offset -= lag > 0 && lag < MAX_LAG ? lag / 8 : lag;
  }

  now(): number {
    return this.at(monotonicClock.now());
  }

  /** Redis's time at a reading of the monotonic clock. */
  at(localTime: number): number {
    return Math.floor(localTime + this.#offset);
  }
}
