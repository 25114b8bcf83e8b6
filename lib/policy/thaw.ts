import type { Latency } from './latency';
import type { SentCall } from './sent-call';
import { MOMENT } from './tuning';

/**
 * What may be the end of a freeze: a very late answer after a silence. If a call that left much later
 * is answered with it, they were frozen and not slow, and nothing is learnt from any that waited.
 */
export class Thaw {
  readonly #at: number;
  readonly #sentAt: number;
  readonly #undo = new Map<Latency, () => void>();
  #isCertain = false;

  constructor(first: SentCall, now: number) {
    this.#at = now;
    this.#sentAt = first.sentAt;
  }

  /** Whether a call's length is the freeze's doing. While that is in doubt, `learners` can be set back. */
  explains({ sentAt, waited, latency }: SentCall, learners: Latency[], now: number): boolean {
    if (sentAt >= this.#at) return false;
    const together = MOMENT + 4 * latency.usual;
    if (this.#isCertain || now - this.#at > together) return this.#isCertain;

    for (const it of learners) if (!this.#undo.has(it)) this.#undo.set(it, it.checkpoint());
    this.#isCertain = !latency.isPrompt(waited) && Math.abs(sentAt - this.#sentAt) > 2 * together;
    if (this.#isCertain) for (const undo of this.#undo.values()) undo();
    return this.#isCertain;
  }
}
