import { windowFrom } from './sampling-window';
import type { SamplingWindow, WindowRecord, WindowShape } from './sampling-window';
import { BY_CHANCE, LONGEST_USUAL_RUN, MIN_FAILURES, SUCCESS_WORTH } from './tuning';

/** Evidence, stored. A snapshot may lack `score` and `failingFor`. */
export interface EvidenceRecord<Window = WindowRecord> {
  window: Window;
  streak?: number;
  score?: number;
  failingFor?: number;
}

/** How calls have ended since the circuit last closed. */
export class Evidence {
  #window: SamplingWindow;
  #streak: number;
  #score: number;
  #failingSince: number | undefined;
  #streakSince: number | undefined;
  /** The failures that have lately come between two successes. It outlasts a break. */
  #usualRun = 0;
  /** Streams that began well and have no verdict yet. */
  #streams = 0;

  constructor(record: EvidenceRecord<WindowRecord | WindowShape>, savedAt: number) {
    const { window, streak = 0, score = streak, failingFor = 0 } = record;
    this.#window = windowFrom(window, savedAt);
    this.#streak = streak;
    this.#score = score;
    if (score > 0) this.#failingSince = savedAt - failingFor;
    if (streak > 0) this.#streakSince = savedAt - failingFor;
  }

  get window(): Pick<SamplingWindow, 'calls' | 'failures' | 'size' | 'duration' | 'expire'> {
    return this.#window;
  }

  /** Failures since the latest success. */
  get streak(): number {
    return this.#streak;
  }

  /** Rises with failures and falls with successes. */
  get score(): number {
    return this.#score;
  }

  /** The score that opens the circuit. A busy dependency has more chances of a bad run by luck. */
  get openingScore(): number {
    return Math.max(MIN_FAILURES, Math.sqrt(this.#window.calls - this.#window.failures));
  }

  /** How often the streak would come about by itself. Each success in the window began another chance of one. */
  get chanceOfStreak(): number {
    const chances = Math.max(1, (this.#window.calls - this.#window.failures) / MIN_FAILURES);
    return chances * (this.#usualRun / (1 + this.#usualRun)) ** this.#streak;
  }

  /** When the first failure of the score came, or of the streak. */
  get failingSince(): number {
    return this.#failingSince ?? Infinity;
  }

  get streakSince(): number {
    return this.#streakSince ?? Infinity;
  }

  /** The run that a probe's success ends was an outage, and is no sign of what is usual. */
  addSuccess(now: number, isProbe = false): void {
    this.#window.add(false, now);
    if (!isProbe && (this.#streak > 0 || this.#usualRun > BY_CHANCE)) this.learnRun(this.#streak);
    this.#streak = 0;
    this.#streakSince = undefined;
    if (this.#score > 0) this.#lowerScore(SUCCESS_WORTH);
  }

  /** Quick to rise, because until it has risen, each run of failures costs a break. */
  learnRun(failures: number): void {
    const run = Math.min(failures, LONGEST_USUAL_RUN);
    this.#usualRun += (run - this.#usualRun) / (run > this.#usualRun ? 3 : 8);
  }

  /** A cancellation counts as a success, but ends no streak. Only one that `wasAnswered` is good news. */
  addCancellation(now: number, wasAnswered: boolean): void {
    this.#window.add(false, now);
    if (wasAnswered) this.#lowerScore(SUCCESS_WORTH);
  }

  /** One that `isPartOnly` shows in the window, and does not count towards opening. */
  addFailure(now: number, isPartOnly: boolean): void {
    this.#window.add(true, now);
    if (isPartOnly) return;
    this.#streak++;
    // Bounded, so that failures which were put up with are soon forgotten when they stop.
    this.#score = Math.min(this.#score + 1, Math.ceil(2 * this.openingScore));
    this.#failingSince ??= now;
    this.#streakSince ??= now;
  }

  /** Takes back so many failures. */
  forgive(failures: number): void {
    this.#streak = Math.max(0, this.#streak - failures);
    if (this.#streak === 0) this.#streakSince = undefined;
    this.#lowerScore(failures);
  }

  /** Starts afresh after a break. On probation that is one failure short of opening. */
  restart(isOnProbation: boolean): void {
    this.#window = windowFrom({ size: this.#window.size, duration: this.#window.duration }, 0);
    this.forgive(Infinity);
    this.#streams = 0;
    this.#score = isOnProbation ? MIN_FAILURES - 1 : 0;
  }

  endProbation(): void {
    this.#lowerScore(Math.max(0, this.#score - this.#streak));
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

  save(now: number): Required<EvidenceRecord> {
    return {
      window: this.#window.save(now),
      streak: this.#streak,
      score: this.#score,
      failingFor: Math.max(0, now - this.failingSince),
    };
  }

  #lowerScore(by: number): void {
    this.#score = Math.max(0, this.#score - by);
    if (this.#score === 0) this.#failingSince = undefined;
  }
}
