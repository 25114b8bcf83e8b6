import type { Verdict } from '../classify/outcome';

/** The calls that a dry run would have refused, and how they really ended. */
export interface DryRunTotals {
  refused: number;
  failed: number;
  succeeded: number;
  /** The milliseconds that their callers spent on those that have ended. */
  waited: number;
}

/** Counts what the refusals of a dry run would have saved, and what they would have cost. */
export class DryRun {
  readonly #totals: DryRunTotals = { refused: 0, failed: 0, succeeded: 0, waited: 0 };

  get totals(): DryRunTotals {
    return { ...this.#totals, waited: Math.round(this.#totals.waited) };
  }

  refused(): void {
    this.#totals.refused++;
  }

  /** A call that its caller gave up on has no verdict of its own. */
  ended(verdict: Verdict | undefined, ms: number): void {
    if (verdict === 'success') this.#totals.succeeded++;
    else if (verdict === 'failure') this.#totals.failed++;
    this.#totals.waited += ms;
  }
}
