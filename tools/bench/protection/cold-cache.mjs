/**
 * A cache that has lost its entries, in front of a database. Misses take turns at the database's
 * workers. A query whose caller has given up is dropped if it has not begun, and fills no entry.
 */
export class ColdCache {
  #options;
  /** When each worker can start another query. */
  #freeAt;
  /** When each key's latest entry is written. */
  #cachedAt;

  /** `emptiedAt`, `lifetime`, `work` and `timeout` are in milliseconds; `keys` and `workers` are counts. */
  constructor(options) {
    this.#options = options;
    this.#freeAt = Array(options.workers).fill(0);
    this.#cachedAt = Array(options.keys).fill(-Infinity);
  }

  /** How long a call that is sent at `time` waits for the database. */
  waitAt(time, call) {
    if (this.#isHit(time, call)) return 0;
    return Math.max(0, Math.min(...this.#freeAt) - time) + this.#options.work;
  }

  /** Adds a call. */
  add(time, call) {
    if (this.#isHit(time, call)) return;
    const doneAt = time + this.waitAt(time, call);
    const abandonedAt = time + this.#options.timeout;
    const worker = this.#freeAt.indexOf(Math.min(...this.#freeAt));
    if (this.#freeAt[worker] < abandonedAt) this.#freeAt[worker] = doneAt;
    const key = this.#keyOf(call);
    if (doneAt <= abandonedAt && this.#cachedAt[key] <= time) this.#cachedAt[key] = doneAt;
  }

  #isHit(time, call) {
    const age = time - this.#cachedAt[this.#keyOf(call)];
    return time < this.#options.emptiedAt || (age >= 0 && age < this.#options.lifetime);
  }

  #keyOf(call) {
    return Math.floor(call.pick * this.#options.keys);
  }
}
