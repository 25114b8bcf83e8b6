import type { SamplingWindow } from './sampling-window';

export const BUCKETS = 10;

/** A time window, stored. The buckets run from oldest to newest, which began `age` ms ago. */
export interface TimeWindowRecord {
  duration: number;
  age: number;
  calls: number[];
  failures: number[];
}

const emptyRing = (): number[] => new Array<number>(BUCKETS).fill(0);
const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);

/** The calls of the last `duration` milliseconds, in a ring of buckets that expire one by one. */
export class TimeWindow implements SamplingWindow {
  calls = 0;
  failures = 0;
  readonly duration: number;
  #callRing = emptyRing();
  /** Made at the first failure, which most circuits never see. */
  #failureRing: number[] | undefined;
  #newest = BUCKETS - 1;
  #newestBegan = -Infinity;

  constructor(duration: number) {
    this.duration = duration;
  }

  static restore(record: TimeWindowRecord, savedAt: number): TimeWindow {
    const window = new TimeWindow(record.duration);
    window.calls = sum(record.calls);
    window.failures = sum(record.failures);
    window.#callRing = [...record.calls];
    window.#failureRing = [...record.failures];
    window.#newestBegan = savedAt - record.age;
    return window;
  }

  add(failed: boolean, now: number): void {
    this.expire(now);
    this.calls++;
    this.#callRing[this.#newest]++;
    if (failed) {
      this.failures++;
      (this.#failureRing ??= emptyRing())[this.#newest]++;
    }
  }

  expire(now: number): void {
    const age = now - this.#newestBegan;
    if (age < 0 || age * BUCKETS >= this.duration) this.#turn(age, now);
  }

  save(now: number): TimeWindowRecord {
    this.expire(now);
    const inOrder = (ring: number[]): number[] =>
      ring.map((_, i) => ring[(this.#newest + 1 + i) % BUCKETS]);
    return {
      duration: this.duration,
      age: now - this.#newestBegan,
      calls: inOrder(this.#callRing),
      failures: inOrder(this.#failureRing ?? emptyRing()),
    };
  }

  #turn(age: number, now: number): void {
    // A clock that stepped back has expired nothing.
    const steps = Math.max(0, Math.floor((age * BUCKETS) / this.duration));
    for (let step = Math.min(steps, BUCKETS); step > 0; step--) this.#dropOldest();
    this.#newestBegan =
      steps === 0 || this.calls === 0
        ? now
        : Math.min(now, this.#newestBegan + (steps * this.duration) / BUCKETS);
  }

  #dropOldest(): void {
    const oldest = (this.#newest = (this.#newest + 1) % BUCKETS);
    this.calls -= this.#callRing[oldest];
    this.#callRing[oldest] = 0;
    if (!this.#failureRing) return;
    this.failures -= this.#failureRing[oldest];
    this.#failureRing[oldest] = 0;
  }
}
