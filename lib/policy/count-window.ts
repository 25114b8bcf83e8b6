import type { SamplingWindow } from './sampling-window';

/** A count window, stored. `outcomes` runs from oldest to newest: `0` a success, `1` a failure. */
export interface CountWindowRecord {
  size: number;
  outcomes: string;
}

/** The last `size` calls, however old they are. */
export class CountWindow implements SamplingWindow {
  calls = 0;
  failures = 0;
  readonly size: number;
  /** Grows as it fills, so that a window costs no more than the calls that it holds. */
  #ring = new Uint8Array(0);
  #next = 0;

  constructor(size: number) {
    this.size = size;
  }

  static restore(record: CountWindowRecord): CountWindow {
    const window = new CountWindow(record.size);
    for (const outcome of record.outcomes) window.add(outcome === '1');
    return window;
  }

  add(failed: boolean): void {
    if (this.#next === this.#ring.length) this.#grow();
    const outcome = failed ? 1 : 0;
    this.failures += outcome - this.#ring[this.#next];
    this.#ring[this.#next] = outcome;
    this.#next = (this.#next + 1) % this.size;
    if (this.calls < this.size) this.calls++;
  }

  expire(): void {
    // Only newer calls push old ones out.
  }

  save(): CountWindowRecord {
    const older = this.#ring.subarray(this.#next, this.calls);
    const newer = this.#ring.subarray(0, this.#next);
    return { size: this.size, outcomes: older.join('') + newer.join('') };
  }

  #grow(): void {
    const ring = new Uint8Array(Math.min(2 * this.#ring.length + 32, this.size));
    ring.set(this.#ring);
    this.#ring = ring;
  }
}
