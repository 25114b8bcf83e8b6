import type { OriginCircuit } from '../circuit/origin-circuit';
import { Link, LinkedList } from '../support/linked-list';

/** How many busy circuits one eviction passes over in search of an idle one. */
const LOOKAHEAD = 16;

/** A circuit's place in a registry. */
export class Entry extends Link {
  readonly circuit: OriginCircuit;
  /** A kept circuit stays until it is deleted. */
  isKept = false;

  constructor(circuit: OriginCircuit) {
    super();
    this.circuit = circuit;
  }

  keep(): void {
    this.isKept = true;
  }
}

/** The circuits that can be evicted. It chooses, in constant time, the one whose loss costs least. */
export class EvictionOrder {
  // Each from least to most recently used.
  readonly #closed = new LinkedList<Entry>();
  readonly #tripped = new LinkedList<Entry>();
  #size = 0;

  get size(): number {
    return this.#size;
  }

  /** Notes that a circuit was used or changed state. */
  touch(entry: Entry): void {
    const { phase } = entry.circuit;
    if (entry.isKept || (phase.state === 'isolated' && !phase.byControl)) this.remove(entry);
    else {
      if (!entry.isLinked) this.#size++;
      (phase.state === 'closed' ? this.#closed : this.#tripped).push(entry);
    }
  }

  remove(entry: Entry): void {
    if (entry.isLinked) this.#size--;
    entry.unlink();
  }

  /**
   * An idle closed circuit; else an open one that nobody came back to probe, or those would fill the
   * registry and leave the live ones to evict each other; else any closed one; else any.
   */
  victim(): Entry | undefined {
    const oldestClosed = this.#closed.first;
    for (let entry = oldestClosed, passed = 0; entry && passed < LOOKAHEAD; passed++) {
      const { inFlight, streak } = entry.circuit.status();
      if (inFlight === 0 && streak === 0) return entry;
      this.#closed.push(entry);
      entry = this.#closed.first;
      if (entry === oldestClosed) break;
    }
    const oldestTripped = this.#tripped.first;
    const isStale = oldestTripped?.circuit.status().retryAfter === 0;
    return isStale ? oldestTripped : (oldestClosed ?? oldestTripped);
  }
}
