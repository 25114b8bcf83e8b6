import type { SentCall } from './sent-call';

/** How many unanswered calls make a hang. */
export const HANG_CALLS = 5;
/** An answer makes up for this many calls, so a silence lasts only while two in three get none. */
const ANSWER_WORTH = 3;

/** A spell in which calls go out, and few or none are answered. */
export class Silence {
  /** The first few that are still unanswered, oldest first. */
  readonly #calls: { kind: number; startedAt: number }[];
  #unanswered = 1;
  #noticedAt: number | undefined;

  constructor(kind: number, startedAt: number) {
    this.#calls = [{ kind, startedAt }];
  }

  get kinds(): number[] {
    return this.#calls.map(({ kind }) => kind);
  }

  get isNoticed(): boolean {
    return this.#noticedAt !== undefined;
  }

  add({ kind, startedAt }: SentCall): void {
    this.#unanswered++;
    if (startedAt !== undefined && this.#calls.length < HANG_CALLS) {
      this.#calls.push({ kind, startedAt });
    }
  }

  /** The call was given up too soon to say anything. */
  withdraw(call: SentCall): void {
    this.#unanswered--;
    this.#remove(call);
  }

  /** Says whether an answer ends the silence. One to another kind of call shows that the dependency works. */
  isEndedBy(call: SentCall): boolean {
    if ((this.#unanswered -= ANSWER_WORTH) <= 0) return true;
    this.#remove(call);
    return call.startedAt !== undefined && !this.#calls.some(({ kind }) => kind === call.kind);
  }

  /** For how long the `nth` of the calls has waited: 0 if there are not that many. */
  waitOf(nth: number, now: number): number {
    return this.#unanswered < nth ? 0 : now - (this.#calls.at(nth - 1)?.startedAt ?? now);
  }

  /**
   * Whether `patience` has run out. Its second half counts from a look that found the first half over,
   * because after a stall of this process the answers may be in and not yet read.
   */
  hasOutlasted(patience: number, now: number): boolean {
    if (this.waitOf(1, now) < patience / 2) return false;
    if (this.#noticedAt === undefined) {
      this.#noticedAt = now;
      // The second half must be silent by itself, or a batch of slow calls would outweigh later answers.
      this.#unanswered = Math.min(this.#unanswered, HANG_CALLS);
    }
    return now - this.#noticedAt >= patience / 2;
  }

  #remove({ startedAt }: SentCall): void {
    const index = this.#calls.findIndex((call) => call.startedAt === startedAt);
    if (index >= 0) this.#calls.splice(index, 1);
    if (index === 0) this.#noticedAt = undefined;
  }
}
