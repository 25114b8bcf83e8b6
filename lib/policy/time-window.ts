import type { SamplingWindow } from './sampling-window';

export const BUCKETS = 10;

/** A time window, stored. The buckets run from oldest to newest, which began `age` ms ago. */
export interface TimeWindowRecord {
  duration: number;
  age: number;
  calls: number[];
  failures: number[];
}

/** The counts of every bucket but the newest, oldest first. Absent while all are 0, which is common. */
type Past = number[] | undefined;

/**
 * The calls of the last `duration` milliseconds, in buckets that expire one by one. A call touches
 * only the totals: the newest bucket is whatever the past ones leave of them.
 */
export class TimeWindow implements SamplingWindow {
  calls = 0;
  failures = 0;
  readonly duration: number;
  #pastCalls: Past;
  #pastFailures: Past;
  #newestBegan = -Infinity;

  constructor(duration: number) {
    this.duration = duration;
  }

  static restore(record: TimeWindowRecord, savedAt: number): TimeWindow {
    const window = new TimeWindow(record.duration);
    window.calls = sum(record.calls);
    window.failures = sum(record.failures);
    window.#pastCalls = record.calls.slice(0, -1);
    window.#pastFailures = record.failures.slice(0, -1);
    window.#newestBegan = savedAt - record.age;
    return window;
  }

  add(failed: boolean, now: number): void {
    this.expire(now);
    this.calls++;
    if (failed) this.failures++;
  }

  expire(now: number): void {
    const age = now - this.#newestBegan;
    if (age * BUCKETS >= this.duration) this.#turn(age, now);
  }

  save(now: number): TimeWindowRecord {
    this.expire(now);
    return {
      duration: this.duration,
      age: now - this.#newestBegan,
      calls: bucketsOf(this.calls, this.#pastCalls),
      failures: bucketsOf(this.failures, this.#pastFailures),
    };
  }

  #turn(age: number, now: number): void {
    const steps = Math.floor((age * BUCKETS) / this.duration);
    this.calls = sum((this.#pastCalls = aged(this.calls, this.#pastCalls, steps)));
    this.failures = sum((this.#pastFailures = aged(this.failures, this.#pastFailures, steps)));
    this.#newestBegan =
      this.calls === 0 ? now : Math.min(now, this.#newestBegan + (steps * this.duration) / BUCKETS);
  }
}

/** The past, `steps` buckets later. It is changed in place: with many quiet circuits, most calls do this. */
function aged(total: number, past: Past, steps: number): Past {
  if (total === 0 || steps >= BUCKETS) return undefined;
  const newest = total - sum(past);
  const buckets = past ?? emptyPast();
  for (let to = 0, from = steps; to < buckets.length; to++, from++) {
    buckets[to] = from < buckets.length ? buckets[from] : from === buckets.length ? newest : 0;
  }
  return buckets;
}

function bucketsOf(total: number, past = emptyPast()): number[] {
  return [...past, total - sum(past)];
}

function emptyPast(): number[] {
  return new Array<number>(BUCKETS - 1).fill(0);
}

function sum(counts: Past): number {
  return counts?.reduce((total, count) => total + count, 0) ?? 0;
}
