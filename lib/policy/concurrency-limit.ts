/** The limit goes after this long without a refusal. */
const CALM = 5000;

/**
 * Finds how many calls at once an overloaded dependency can take, as TCP finds a link's capacity: it
 * rises while answers are prompt, and falls when they are slow or fail.
 */
export class ConcurrencyLimit {
  #limit: number;
  #refusedAt: number;
  #endedAt: number;
  #cutAt = -Infinity;
  /** How many times its usual latency the dependency takes with nothing of ours queued. */
  #slowdown = 1;

  constructor(now: number, limit = 1) {
    this.#limit = limit;
    this.#refusedAt = this.#endedAt = now;
  }

  /** The calls that may be in flight. */
  get calls(): number {
    return Math.floor(this.#limit);
  }

  /** It is over once nobody runs into it, or once its calls stop ending and it can learn nothing. */
  isOver(now: number, patience: number): boolean {
    return now - this.#refusedAt > CALM || now - this.#endedAt > 2 * patience;
  }

  refused(now: number): void {
    this.#refusedAt = now;
  }

  /** `others` are the calls that are still in flight. */
  succeeded(ms: number, usual: number, others: number, now: number): void {
    this.#endedAt = now;
    // Slowness that a single call meets is no queue: the dependency has become slower.
    if (this.#limit < 2) this.#slowdown += (Math.max(ms / (usual + 1), 1) - this.#slowdown) / 4;
    if (ms > 2 * usual * this.#slowdown + 100) this.#lower(this.#limit - 0.5);
    else if (2 * (others + 1) >= this.#limit) this.#limit++;
  }

  failed(now: number): void {
    this.#endedAt = now;
    this.#lower(this.#limit - 1.5);
  }

  /** Calls that were in flight together time out together, and that is one piece of news. */
  timedOut(startedAt: number, now: number): void {
    this.#endedAt = now;
    if (startedAt < this.#cutAt) return;
    this.#cutAt = now;
    this.#lower(this.#limit * 0.7);
  }

  #lower(limit: number): void {
    this.#limit = Math.max(limit, 1);
  }
}
