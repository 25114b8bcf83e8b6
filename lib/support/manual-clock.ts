import type { Clock } from './clock';
import { check, numberFrom } from './rules';

const STEP = numberFrom(0, Number.MAX_SAFE_INTEGER);

/** A clock for tests. It starts at 0 and moves only when told to. */
export class ManualClock implements Clock {
  #time = 0;
  /** @internal Timers do not follow this clock, so it tells those who wait. */
  readonly circuitWaiters = new Set<() => void>();

  /** The milliseconds advanced so far. */
  now(): number {
    return this.#time;
  }

  /** Moves the time forward by `ms` milliseconds. */
  advance(ms: number): void {
    check('ms', ms, STEP);
    this.#time += ms;
    for (const listener of [...this.circuitWaiters]) listener();
  }
}
