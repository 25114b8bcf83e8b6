import { emptyWindow, restoreWindow } from './sampling-window';
import type { SamplingWindow, WindowRecord, WindowShape } from './sampling-window';

/** The failures that open a quiet circuit. */
export const MIN_FAILURES = 5;

/** Evidence, stored. A snapshot may lack `score` and `failingFor`. */
export interface EvidenceRecord {
  window: WindowRecord;
  streak: number;
  score?: number;
  failingFor?: number;
}

/** How calls have ended since the circuit last closed. */
export class Evidence {
  #window: SamplingWindow;
  #streak = 0;
  #score = 0;
  #failingSince: number | undefined;
  #streakSince: number | undefined;
  /** Streams that began well and have no verdict yet. */
  #streams = 0;

  constructor(shape: WindowShape) {
    this.#window = emptyWindow(shape);
  }

  get window(): Pick<SamplingWindow, 'calls' | 'failures' | 'size' | 'duration'> {
    return this.#window;
  }

  /** Failures since the latest success. */
  get streak(): number {
    return this.#streak;
  }

  /** Gains 1 for a failure and loses 2 for a success, so it climbs only when two calls in three fail. */
  get score(): number {
    return this.#score;
  }

  /** The score that opens the circuit. A busy dependency has more chances of a bad run by luck. */
  get openingScore(): number {
    return Math.max(MIN_FAILURES, Math.sqrt(this.#window.calls - this.#window.failures));
  }

  /** When the first failure of the score came, or of the streak. */
  get failingSince(): number {
    return this.#failingSince ?? Infinity;
  }

  get streakSince(): number {
    return this.#streakSince ?? Infinity;
  }

  addSuccess(now: number): void {
    this.#window.add(false, now);
    if (this.#score > 0) this.#lowerScore();
    this.#streak = 0;
    this.#streakSince = undefined;
  }

  /** A cancellation counts as a success, but ends no streak. Only one that `wasAnswered` is good news. */
  addCancellation(now: number, wasAnswered: boolean): void {
    this.#window.add(false, now);
    if (wasAnswered) this.#lowerScore();
  }

  addFailure(now: number): void {
    this.#window.add(true, now);
    this.#streak++;
    // Bounded, so that failures which were put up with are soon forgotten when they stop.
    this.#score = Math.min(this.#score + 1, Math.ceil(2 * this.openingScore));
    this.#failingSince ??= now;
    this.#streakSince ??= now;
  }

  /** Starts one failure short of opening. Two successes undo that. */
  beginProbation(): void {
    this.#score = MIN_FAILURES - 1;
  }

  endProbation(): void {
    this.#score = Math.min(this.#score, this.#streak);
  }

  streamBegan(): void {
    this.#streams++;
  }

  streamEnded(): void {
    if (this.#streams > 0) this.#streams--;
  }

  /**
   * Counts up to `most` open streams as successes. A long or unread stream gives its verdict late or
   * never, and without them the calls that fail at once would seem to be all the calls.
   */
  creditStreams(most: number, now: number): void {
    for (let left = Math.min(this.#streams, most); left > 0; left--) this.addSuccess(now);
    this.#streams = 0;
  }

  expire(now: number): void {
    this.#window.expire(now);
  }

  /** Empties the window, if it has another shape. */
  reshape(shape: WindowShape): void {
    const { size, duration } = this.#window;
    if (shape.size !== size || shape.duration !== duration) this.#window = emptyWindow(shape);
  }

  save(now: number): EvidenceRecord {
    return {
      window: this.#window.save(now),
      streak: this.#streak,
      score: this.#score,
      failingFor: Math.max(0, now - this.failingSince),
    };
  }

  #lowerScore(): void {
    this.#score = Math.max(0, this.#score - 2);
    if (this.#score === 0) this.#failingSince = undefined;
  }

  static restore(record: EvidenceRecord, savedAt: number): Evidence {
    const { window, streak, score = streak, failingFor = 0 } = record;
    const evidence = new Evidence(window);
    evidence.#window = restoreWindow(window, savedAt);
    evidence.#streak = streak;
    evidence.#score = score;
    if (score > 0) evidence.#failingSince = savedAt - failingFor;
    return evidence;
  }
}
