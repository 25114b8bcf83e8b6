import { LinkedList } from '../support/linked-list';
import type { Slot } from './slot';

/** How many busy circuits one eviction passes over in search of an idle one. */
const LOOKAHEAD = 16;

/** Chooses, in constant time, the circuit whose loss costs least. */
export class EvictionOrder {
  // Each from least to most recently used.
  readonly #closed = new LinkedList<Slot>();
  readonly #tripped = new LinkedList<Slot>();

  /** Notes that a circuit was used or changed state. */
  touch(slot: Slot): void {
    const { phase } = slot.machine;
    if (slot.kept || (phase.state === 'isolated' && !phase.byControl)) slot.unlink();
    else (phase.state === 'closed' ? this.#closed : this.#tripped).push(slot);
  }

  /**
   * An idle closed circuit; else an open one that nobody came back to probe, or those would fill the
   * registry and leave the live ones to evict each other; else any closed one; else any.
   */
  victim(): Slot | undefined {
    const oldestClosed = this.#closed.first;
    for (let slot = oldestClosed, passed = 0; slot && passed < LOOKAHEAD; passed++) {
      const { inFlight, evidence } = slot.machine;
      if (inFlight === 0 && evidence.streak === 0) return slot;
      this.#closed.push(slot);
      slot = this.#closed.first;
      if (slot === oldestClosed) break;
    }
    const oldestTripped = this.#tripped.first;
    const isStale = oldestTripped?.machine.retryAfter() === 0;
    return isStale ? oldestTripped : (oldestClosed ?? oldestTripped);
  }
}
