import type { OriginCircuit } from '../circuit/origin-circuit';
import { Link, LinkedList } from '../support/linked-list';

/** How many busy circuits one eviction passes over in search of an idle one. */
const LOOKAHEAD = 16;

/** A circuit's place in a registry. */
export class Entry extends Link {
  /** A kept circuit stays until it is deleted. */
  isKept = false;

  constructor(readonly circuit: OriginCircuit) {
    super();
  }
}

/** The circuits that can be evicted. It chooses, in constant time, the one whose loss costs least. */
export class EvictionOrder {
  size = 0;
  // Each from least to most recently used.
  readonly #closed = new LinkedList<Entry>();
  readonly #tripped = new LinkedList<Entry>();

  /** Notes that a circuit was used or changed state. */
  touch(entry: Entry): void {
    const { state, byControl } = entry.circuit.phase;
    this.remove(entry);
    if (entry.isKept || (state === 'isolated' && !byControl)) return;
    this.size++;
    (state === 'closed' ? this.#closed : this.#tripped).push(entry);
  }

  remove(entry: Entry): void {
    if (entry.isLinked) this.size--;
    entry.unlink();
  }

  /**
   * An idle closed circuit; else an open one that nobody came back to probe, or those would fill the
   * registry and leave the live ones to evict each other; else any closed one; else any.
   */
  victim(): Entry | undefined {
    const [oldestClosed, oldestTripped] = [this.#closed.first, this.#tripped.first];
    for (let entry = oldestClosed, passed = 0; entry && passed < LOOKAHEAD; passed++) {
      const { inFlight, streak } = entry.circuit.status();
      if (inFlight === 0 && streak === 0) return entry;
      this.#closed.push(entry);
      if ((entry = this.#closed.first) === oldestClosed) break;
    }
    const isStale = oldestTripped?.circuit.status().retryAfter === 0;
    return isStale ? oldestTripped : (oldestClosed ?? oldestTripped);
  }
}
