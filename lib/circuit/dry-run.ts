import type { Judgement } from '../classify/outcome';
import type { Clock } from '../support/clock';

/** The calls that a dry run would have refused, and how they really ended. */
export interface DryRunTotals {
  refused: number;
  failed: number;
  succeeded: number;
  /** The milliseconds that their callers spent on those that have ended. */
  waited: number;
}

/** What sets a dry run's events and snapshots apart. */
export function dryRunMark({ isDryRun }: { isDryRun: boolean }): { dryRun: true } | undefined {
  return isDryRun ? { dryRun: true } : undefined;
}

/** Counts what the refusals of a dry run would have saved, and what they would have cost. */
export class DryRun {
  readonly #totals: DryRunTotals = { refused: 0, failed: 0, succeeded: 0, waited: 0 };

  get totals(): DryRunTotals {
    return { ...this.#totals, waited: Math.round(this.#totals.waited) };
  }

  /** Counts a refusal, and gives the listener for its call. A stream counts at its head, and anew if it fails. */
  refused(clock: Clock): (judgement: Judgement) => void {
    const totals = this.#totals;
    let [since, isStreaming] = [clock.now(), false];
    totals.refused++;
    return ({ verdict, ending }) => {
      if (isStreaming && verdict !== 'failure') return;
      if (isStreaming) totals.succeeded--;
      if (verdict === 'failure') totals.failed++;
      else if (verdict === 'success' && ending !== 'cancellation') totals.succeeded++;
      totals.waited += clock.now() - since;
      [since, isStreaming] = [clock.now(), true];
    };
  }
}
