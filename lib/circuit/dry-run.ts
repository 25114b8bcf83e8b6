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

/** Counts what the refusals of a dry run would have saved, and what they would have cost. */
export class DryRun {
  readonly totals: DryRunTotals = { refused: 0, failed: 0, succeeded: 0, waited: 0 };

  /** Counts a refusal, and gives the listener for its call. A stream counts at its head, and anew if it fails. */
  refused(clock: Clock): (judgement: Judgement) => void {
    const { totals } = this;
    let since = clock.now();
    let isStreaming = false;
    totals.refused++;
    return ({ verdict, ending }) => {
      if (isStreaming && verdict !== 'failure') return;
      if (isStreaming) totals.succeeded--;
      if (verdict === 'failure') totals.failed++;
      else if (verdict === 'success' && ending !== 'cancellation') totals.succeeded++;
      totals.waited += Math.round(clock.now()) - Math.round(since);
      [since, isStreaming] = [clock.now(), true];
    };
  }
}
