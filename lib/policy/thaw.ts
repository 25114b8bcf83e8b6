import type { Latency } from './latency';
import type { SentCall } from './sent-call';
import { MIN_PATIENCE, MOMENT } from './tuning';

/** When the first and the last of some calls left, and how to forget what they have taught. */
type Spell = { first: number; last: number; undo: Map<Latency, () => unknown> };

/**
 * Follows the slow answers that end a silence. If their calls left much further apart than they are
 * answered, they were frozen and not slow, and nothing is learnt from them.
 */
export class Thaw {
  #answeredAt = 0;
  #silenceEndedAt = 0;
  #spell: Spell | undefined;

  /** Whether an answer is a freeze's doing. If so, its route and `all` forget the answers before it too. */
  explains({ sentAt, waited, latency }: SentCall, all: Latency, now: number): boolean {
    if (now - this.#answeredAt > MIN_PATIENCE) {
      [this.#silenceEndedAt, this.#spell] = [Math.floor(now), undefined];
    }
    this.#answeredAt = Math.floor(now);
    if (sentAt >= this.#silenceEndedAt || latency.isPrompt(waited)) return false;

    const spell: Spell = (this.#spell ??= { first: sentAt, last: sentAt, undo: new Map() });
    for (const it of [latency, all]) if (!spell.undo.has(it)) spell.undo.set(it, it.checkpoint());
    [spell.first, spell.last] = [Math.min(spell.first, sentAt), Math.max(spell.last, sentAt)];
    const isFrozen = spell.last - spell.first > MOMENT + 2 * (now - this.#silenceEndedAt);
    if (isFrozen) for (const undo of spell.undo.values()) undo();
    return isFrozen;
  }
}
