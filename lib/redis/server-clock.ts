import { monotonicClock } from '../support/clock';

/** Redis's time, which is the only one that a fleet shares. It runs behind by a reply's travel time. */
export class ServerClock {
  #offset = 0;

  /** Notes the time in something that has just come from Redis. */
  set(serverTime: number): void {
    this.#offset = serverTime - monotonicClock.now();
  }

  now(): number {
    return this.at(monotonicClock.now());
  }

  /** Redis's time at a reading of the monotonic clock. */
  at(localTime: number): number {
    return Math.floor(localTime + this.#offset);
  }
}
