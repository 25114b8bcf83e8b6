import type { Judgement } from '../classify/judgement';
import type { Call } from './call';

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

  /** A stream counts at its head, and anew if it ends. A call that its caller gave up on has no verdict. */
  judged(call: Call, stage: 'head' | 'end', { verdict, ending }: Judgement, now: number): void {
    if (call.isStreaming) {
      if (verdict !== 'failure') return;
      this.#totals.succeeded--;
      this.#totals.waited -= call.waited;
    } else if (stage === 'head') {
      call.answer(now, false);
      call.stream(false);
    }
    if (verdict === 'failure') this.#totals.failed++;
    else if (verdict === 'success' && ending !== 'cancellation') this.#totals.succeeded++;
    this.#totals.waited += now - call.admittedAt;
  }
}
