import { SamplingWindow, type WindowRecord, type WindowShape } from './sampling-window';
import { BY_CHANCE, LONGEST_USUAL_RUN, MIN_FAILURES, SUCCESS_WORTH } from './tuning';

type StoredRun = Partial<Record<'streak' | 'score' | 'failingFor', number>>;

/** How calls have ended since the circuit last closed. Only its own methods write its fields. */
export class Evidence {
  window: SamplingWindow;
  /** Failures since the latest success, and when the first of them came. */
  streak: number;
  streakSince: number | undefined;
  /** Rises with failures and falls with successes. */
  score: number;
  failingSince: number | undefined;
  /** The failures that have lately come between two successes. It outlasts a break. */
  #usualRun = 0;
  /** Streams that began well and have no verdict yet. */
  #streams = 0;

  constructor(window: WindowRecord | WindowShape, run: StoredRun, savedAt: number) {
    const { streak = 0, score = streak, failingFor = 0 } = run;
    this.window = new SamplingWindow(window, savedAt);
    [this.streak, this.score] = [streak, score];
    if (score > 0) this.failingSince = savedAt - failingFor;
    if (streak > 0) this.streakSince = savedAt - failingFor;
  }

  get successes(): number {
    return this.window.calls - this.window.failures;
  }

  /** The score that opens the circuit. A busy dependency has more chances of a bad run by luck. */
  get openingScore(): number {
    return Math.max(MIN_FAILURES, Math.sqrt(this.successes));
  }

  /** How often the streak would come about by itself. Each success in the window began another chance of one. */
  get chanceOfStreak(): number {
    const chances = Math.max(1, this.successes / MIN_FAILURES);
    return chances * (this.#usualRun / (1 + this.#usualRun)) ** this.streak;
  }

  /** The run that a probe's success ends was an outage, and is no sign of what is usual. */
  addSuccess(now: number, isProbe = false): void {
    this.window.add(false, now);
    if (!isProbe && (this.streak > 0 || this.#usualRun > BY_CHANCE)) this.learnRun(this.streak);
    this.forgive(SUCCESS_WORTH, Infinity);
  }

  /** Quick to rise, because until it has risen, each run of failures costs a break. */
  learnRun(failures: number): void {
    const run = Math.min(failures, LONGEST_USUAL_RUN);
    this.#usualRun += (run - this.#usualRun) / (run > this.#usualRun ? 3 : 8);
  }

  /** A cancellation counts as a success, but ends no streak. Only one that `wasAnswered` is good news. */
  addCancellation(now: number, wasAnswered: boolean): void {
    this.window.add(false, now);
    if (wasAnswered) this.forgive(SUCCESS_WORTH, 0);
  }

  /** One that `isPartOnly` shows in the window, and does not count towards opening. */
  addFailure(now: number, isPartOnly: boolean): void {
    this.window.add(true, now);
    if (isPartOnly) return;
    this.streak++;
    // Bounded, so that failures which were put up with are soon forgotten when they stop.
    this.score = Math.min(this.score + 1, Math.ceil(2 * this.openingScore));
    this.failingSince ??= now;
    this.streakSince ??= now;
  }

  /** Takes back so many failures, of the score and of the streak. */
  forgive(ofScore: number, ofStreak = ofScore): void {
    this.streak = this.streak > ofStreak ? this.streak - ofStreak : 0;
    this.score = this.score > ofScore ? this.score - ofScore : 0;
    if (this.streak === 0) this.streakSince = undefined;
    if (this.score === 0) this.failingSince = undefined;
  }

  /** Starts afresh after a break. On probation that is one failure short of opening. */
  restart(isOnProbation: boolean): void {
    this.window = new SamplingWindow(this.window, 0);
    this.forgive(Infinity);
    this.#streams = 0;
    this.score = isOnProbation ? MIN_FAILURES - 1 : 0;
  }

  countStreams(change: 1 | -1): void {
    this.#streams = Math.max(0, this.#streams + change);
  }

  /**
   * Counts up to `most` open streams as successes. A long or unread stream gives its verdict late or
   * never, and without them the calls that fail at once would seem to be all the calls.
   */
  creditStreams(most: number, now: number): void {
    for (let left = Math.min(this.#streams, most); left > 0; left--) this.addSuccess(now);
    this.#streams = 0;
  }
}
