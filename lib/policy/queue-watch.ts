/** How many slow answers in a row show a queue. */
const ENOUGH = 3;

/** Sees a queue build up again after a close, well before its calls time out. */
export class QueueWatch {
  readonly #probeMs: number;
  #slowAnswers = 0;
  /** When the latest promptly answered call went out. An earlier call that is slow was in no queue. */
  #promptSentAt = -Infinity;

  /** The probe met none of our load, so a dependency that is as slow as that has no queue of ours. */
  constructor(probeMs: number) {
    this.#probeMs = probeMs;
  }

  get seesQueue(): boolean {
    return this.#slowAnswers >= ENOUGH;
  }

  add(sentAt: number, ms: number, usual: number): void {
    if (ms <= Math.max(3 * usual + 100, 1.2 * this.#probeMs)) {
      this.#slowAnswers = 0;
      this.#promptSentAt = Math.max(this.#promptSentAt, sentAt);
    } else if (sentAt >= this.#promptSentAt) this.#slowAnswers++;
  }
}
