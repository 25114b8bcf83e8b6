import type { Latency } from './latency';
import type { SentCall } from './sent-call';
import { MOMENT } from './tuning';

/**
 * The slow answers that end a silence. If their calls left much further apart than they are answered,
 * they were frozen and not slow, and nothing is learnt from them.
 */
export class Thaw {
  readonly #at: number;
  readonly #undo = new Map<Latency, () => void>();
  #firstSentAt = Infinity;
  #lastSentAt = -Infinity;

  constructor(at: number) {
    this.#at = at;
  }

  /** Whether a slow answer is the freeze's doing. If so, `learners` forget the answers before it too. */
  explains({ sentAt }: SentCall, learners: Latency[], now: number): boolean {
    for (const it of learners) if (!this.#undo.has(it)) this.#undo.set(it, it.checkpoint());
    this.#firstSentAt = Math.min(this.#firstSentAt, sentAt);
    this.#lastSentAt = Math.max(this.#lastSentAt, sentAt);
    const isFrozen = this.#lastSentAt - this.#firstSentAt > MOMENT + 2 * (now - this.#at);
    if (isFrozen) for (const undo of this.#undo.values()) undo();
    return isFrozen;
  }
}
