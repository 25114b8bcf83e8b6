import type { TimedCall } from './sent-call';

/** How many unanswered calls make a hang. */
export const HANG_CALLS = 5;

/** The first few calls that have gone out since the dependency last answered. */
export class Silence {
  readonly #calls: TimedCall[];
  #noticedAt: number | undefined;

  constructor(first: TimedCall) {
    this.#calls = [first];
  }

  get calls(): readonly TimedCall[] {
    return this.#calls;
  }

  add(call: TimedCall): void {
    if (this.#calls.length < HANG_CALLS) this.#calls.push(call);
  }

  /** The call was given up too soon to say anything. */
  withdraw(startedAt: number | undefined): void {
    const index = this.#calls.findIndex((call) => call.startedAt === startedAt);
    if (index < 0) return;
    this.#calls.splice(index, 1);
    this.#noticedAt = undefined;
  }

  /**
   * Whether `patience` has run out. Its second half counts from a look that found the first half over,
   * because after a stall of this process the answers may be in and not yet read.
   */
  hasOutlasted(patience: number, now: number): boolean {
    if (now - this.#calls[0].startedAt < patience / 2) return false;
    return now - (this.#noticedAt ??= now) >= patience / 2;
  }
}
