import { QueueWatch } from './queue-watch';
import type { Report, SentCall } from './sent-call';
import { FIRST_PATIENCE, JITTER, LONGEST_MEMORY, MAX_WEIGHT, MEMORY, MIN_PATIENCE } from './tuning';
import { MIN_QUEUE, ORDERLY_ANSWERS } from './tuning';

/** Latency, stored. */
export type LatencyRecord = Record<'usual' | 'slowest' | 'answers', number>;

/** How long the successes of a circuit or a route take. */
export class Latency {
  /** The spell of answers that are not prompt, if the latest was one. */
  queue: QueueWatch | undefined;
  /** The mean of the logarithms, so that neither a cold start nor a rare slow report drags it far. */
  #logUsual: number;
  #slowest: number;
  /** Until there are enough, only those that overtook no call. */
  #answers: number;
  #learntAt = 0;
  /** The latest answer that needed more than the least patience, and how long to keep that patience. */
  #slow: { readonly at: number; readonly keepFor: number } | undefined;

  constructor(record?: LatencyRecord) {
    this.#logUsual = Math.log((record?.usual ?? 0) + 1);
    this.#slowest = record?.slowest ?? 0;
    this.#answers = record?.answers ?? 0;
  }

  /** A typical success's milliseconds: 0 before the first. */
  get usual(): number {
    return Math.round(Math.expm1(this.#logUsual) * 1000) / 1000;
  }

  /** Whether an answer after `ms` has stood in no queue, of a dependency that is `slowdown` times as slow. */
  isPrompt(ms: number, slowdown = 1): boolean {
    return ms <= JITTER || ms <= JITTER + 2 * this.usual * slowdown;
  }

  /** The least that an answer takes which has stood in a queue that is worth a break. */
  get late(): number {
    return Math.max(MIN_QUEUE, 8 * this.usual);
  }

  /** How long a call may go unanswered before that is a failure. */
  get patience(): number {
    return Math.max(this.leastPatience, this.isSettled ? 0 : FIRST_PATIENCE);
  }

  /** The patience that the answers so far call for, though slower ones may be on their way. */
  get leastPatience(): number {
    return Math.max(MIN_PATIENCE, 4 * this.usual, 1.5 * this.#slowest);
  }

  /** When the latest success came. */
  get answeredAt(): number {
    return this.#answers > 0 ? this.#learntAt : -Infinity;
  }

  get isSettled(): boolean {
    return this.#answers >= ORDERLY_ANSWERS;
  }

  /** Whether some calls are slow by nature, as long polls are. */
  get hasSlowCalls(): boolean {
    return this.#slowest > MIN_PATIENCE;
  }

  /** Follows the queue that a success may have stood in, and says whether that is an overload. */
  seesOverload(report: Report, isExpected: boolean): boolean {
    const { waited, latency } = report.call;
    if (latency.isPrompt(waited)) this.queue = undefined;
    else this.queue ??= new QueueWatch(waited, report.flight.waiting);
    return !!this.queue?.add(report, isExpected);
  }

  /** An answer that is not `typical` says how slow the dependency can be, but not what is usual. */
  learn({ waited: ms, hasOvertaken }: SentCall, now: number, isTypical: boolean): void {
    const weight = Math.min((now - this.#learntAt) / MEMORY, MAX_WEIGHT);
    this.#learntAt = Math.floor(now);
    if (ms > MIN_PATIENCE && 2 * ms > this.#slowest) {
      // Slowness that comes back after it was forgotten is a job's, and is kept until well past its next run.
      const { at = now, keepFor = 0 } = this.#slow ?? {};
      const needed = ms > this.patience ? Math.min(4 * (now - at), LONGEST_MEMORY) : 0;
      this.#slow = { at: now, keepFor: Math.max(keepFor, needed) };
    }
    const isKept = this.#slow && now - this.#slow.at < this.#slow.keepFor;
    this.#slowest = Math.max(ms, this.#slowest * (isKept ? 1 : 1 - weight / 2));

    if (!isTypical && this.isSettled) return;
    const share = Math.max(weight, 1 / (this.#answers + 1));
    this.#logUsual += (Math.log(ms + 1) - this.#logUsual) * share;
    if (!hasOvertaken) this.#answers++;
  }

  /** Returns the function that forgets whatever is learnt from now on. */
  checkpoint(): () => unknown {
    const before = [this.#logUsual, this.#slowest, this.#slow] as const;
    return () => ([this.#logUsual, this.#slowest, this.#slow] = before);
  }

  save(): LatencyRecord {
    return { usual: this.usual, slowest: this.#slowest, answers: this.#answers };
  }
}
