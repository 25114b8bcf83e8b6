import { describeOutcome } from '../classify/describe-outcome';
import type { Outcome } from '../classify/outcome';
import { emptyWindow, type SamplingWindow } from './sampling-window';

/** What a circuit has learnt about its dependency since it last closed. */
export class Evidence {
  window: SamplingWindow;
  /** Failures since the latest success. */
  streak = 0;
  lastHandled: string | undefined;

  constructor(window: SamplingWindow) {
    this.window = window;
  }

  addSuccess(now: number): void {
    this.window.add(false, now);
    this.streak = 0;
  }

  addFailure(outcome: Outcome, now: number): void {
    this.window.add(true, now);
    this.streak++;
    this.lastHandled = describeOutcome(outcome);
  }

  clear(): void {
    this.window = emptyWindow(this.window);
    this.streak = 0;
    this.lastHandled = undefined;
  }
}
