import { numberFrom, problemsWith, rejectProblems } from '../support/rules';
import type { Clock } from '../support/clock';

const STEP = numberFrom(0, Number.MAX_SAFE_INTEGER);

/** A clock for tests. It starts at 0 and moves only when told to. */
export class ManualClock implements Clock {
  #time = 0;
  readonly #listeners = new Set<() => void>();

  /** The milliseconds advanced so far. */
  now(): number {
    return this.#time;
  }

  /** Moves the time forward by `ms` milliseconds. */
  advance(ms: number): void {
    rejectProblems(problemsWith('ms', ms, STEP));
    this.#time += ms;
    for (const listener of [...this.#listeners]) listener();
  }

  /** @internal */
  onAdvance(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
