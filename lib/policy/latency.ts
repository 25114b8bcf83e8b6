/** The least and the first patience, in milliseconds. */
export const MIN_PATIENCE = 5000;
export const FIRST_PATIENCE = 60_000;

/** How long the usual latency takes to follow a lasting change, and the slowest to fade. */
const MEMORY = 30_000;
/** The most that one answer counts for, so that a quiet circuit remembers several. */
const MAX_WEIGHT = 0.1;

/** Latency, stored. */
export interface LatencyRecord {
  usual: number;
  slowest: number;
  answers: number;
}

/** How long successes take. */
export class Latency {
  /** The mean of the logarithms, so that neither a cold start nor a rare slow report drags it far. */
  #logUsual = 0;
  #slowest = 0;
  #answers = 0;
  #learntAt = 0;

  /** A typical success's milliseconds: 0 before the first. */
  get usual(): number {
    return Math.round(Math.expm1(this.#logUsual) * 1000) / 1000;
  }

  /** How long a call may go unanswered before that is a sign of trouble. */
  get patience(): number {
    if (this.#answers === 0) return FIRST_PATIENCE;
    return Math.max(MIN_PATIENCE, 4 * this.usual, 1.5 * this.#slowest);
  }

  /** An answer from a dependency that is not `well` says how slow it can be, but not what is usual. */
  learn(ms: number, now: number, well: boolean): void {
    const weight = Math.min(Math.max(now - this.#learntAt, 0) / MEMORY, MAX_WEIGHT);
    this.#learntAt = Math.floor(now);
    this.#slowest = Math.max(ms, this.#slowest * (1 - weight / 2));
    if (!well && this.#answers > 0) return;
    this.#logUsual += (Math.log(ms + 1) - this.#logUsual) * Math.max(weight, 1 / ++this.#answers);
  }

  save(): LatencyRecord {
    return { usual: this.usual, slowest: this.#slowest, answers: this.#answers };
  }

  restore({ usual, slowest, answers }: LatencyRecord): void {
    this.#logUsual = Math.log(usual + 1);
    this.#slowest = slowest;
    this.#answers = answers;
  }
}
