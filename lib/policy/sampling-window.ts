export const BUCKETS = 10;

/** How far a window reaches: `size` calls if that is set, else `duration` milliseconds. */
export type WindowShape = { readonly size?: number; readonly duration?: number };

/**
 * A window, stored, from oldest to newest. In `outcomes`, `1` is a failure and `0` a success. The newest
 * of the buckets began `age` ms ago.
 */
export type WindowRecord =
  | { size: number; outcomes: string }
  | { duration: number; age: number; calls: number[]; failures: number[] };

/** The recent calls of a circuit, in buckets that expire one by one: a tenth of its time each, or one call. */
export class SamplingWindow implements WindowShape {
  readonly size: number | undefined;
  readonly duration: number | undefined;
  /** As of the latest `add` or `expire`. */
  calls = 0;
  failures = 0;
  /** A ring of the earlier buckets' calls and failures in turn. It grows as it fills, so a quiet circuit has none. */
  #ring: (number | undefined)[] | undefined;
  #oldest = 0;
  #newestCalls = 0;
  #newestFailures = 0;
  #newestBegan = -Infinity;

  /** A stored window, or an empty one. `savedAt` is the moment of saving, on the clock that it will run on. */
  constructor(source: WindowRecord | WindowShape, savedAt: number) {
    this.size = 'size' in source ? source.size : undefined;
    this.duration = 'duration' in source && !this.size ? source.duration : undefined;
    if ('outcomes' in source) for (const outcome of source.outcomes) this.add(outcome === '1', 0);
    else if ('age' in source) {
      for (const [at, calls] of source.calls.entries()) this.#turn(calls, source.failures[at]);
      this.#newestBegan = savedAt - source.age;
    }
  }

  add(failed: boolean, now: number): void {
    if (this.size) this.#turn();
    else this.expire(now);
    this.#count(1, failed ? 1 : 0);
  }

  expire(now: number): void {
    const { duration } = this;
    const steps = duration ? Math.floor(((now - this.#newestBegan) * BUCKETS) / duration) : 0;
    if (!duration || steps < 1) return;
    for (let step = 0; step < steps && this.calls > 0; step++) this.#turn();
    const began = this.#newestBegan + (steps * duration) / BUCKETS;
    this.#newestBegan = this.calls === 0 ? now : Math.min(now, began);
  }

  save(now: number): WindowRecord {
    this.expire(now);
    const { size, duration = 0 } = this;
    const earlier = (size ? this.calls : BUCKETS) - 1;
    const slots = Array.from({ length: earlier }, (_, at) => this.#slot(at - earlier));
    const calls = [...slots.map((at) => this.#ring?.[at] ?? 0), this.#newestCalls];
    const failures = [...slots.map((at) => this.#ring?.[at + 1] ?? 0), this.#newestFailures];
    if (size) return { size, outcomes: failures.slice(0, this.calls).join('') };
    return { duration, age: now - this.#newestBegan, calls, failures };
  }

  /** Begins a new bucket. The newest takes the place of the oldest. */
  #turn(calls = 0, failures = 0): void {
    const [ring, at] = [(this.#ring ??= []), this.#oldest];
    this.calls -= ring[at] ?? 0;
    this.failures -= ring[at + 1] ?? 0;
    ring[at] = this.#newestCalls;
    ring[at + 1] = this.#newestFailures;
    this.#newestCalls = this.#newestFailures = 0;
    this.#oldest = this.#slot(1);
    this.#count(calls, failures);
  }

  #count(calls: number, failures: number): void {
    this.calls += calls;
    this.failures += failures;
    this.#newestCalls += calls;
    this.#newestFailures += failures;
  }

  /** Where the bucket is that comes so many `after` the oldest. */
  #slot(after: number): number {
    const length = 2 * ((this.size ?? BUCKETS) - 1);
    return (this.#oldest + 2 * after + length) % length;
  }
}
