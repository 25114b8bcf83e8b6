/** The limit goes when nobody has been refused for this many calls, within these bounds of time. */
const CALM_CALLS = 30;
const MIN_CALM = 5000;
const MAX_CALM = 30_000;
/** A limit that has grown this far has found nothing to protect. */
const NO_LIMIT = 10_000;

/**
 * Finds how many calls at once a dependency can take, as TCP finds a link's capacity: it rises while
 * answers are prompt, and falls when they are slow or fail.
 */
export class ConcurrencyLimit {
  /** After timeouts, too many calls build a queue that takes long to drain. Errors cost no such time. */
  readonly #isCautious: boolean;
  #limit: number;
  #refusedAt: number;
  #endedAt: number;
  #cutAt = -Infinity;
  /** When the latest promptly answered call went out. An earlier call that is slow was in no queue. */
  #promptSentAt = -Infinity;
  /** How many times its usual latency the dependency takes with nothing of ours queued. */
  #slowdown = 1;

  constructor(now: number, isCautious: boolean, limit: number) {
    this.#isCautious = isCautious;
    this.#limit = limit;
    this.#refusedAt = this.#endedAt = now;
  }

  /** The calls that may be in flight. */
  get calls(): number {
    return Math.floor(this.#limit);
  }

  /** It is over once nobody runs into it, or once its calls stop ending and it can learn nothing. */
  isOver(now: number, callsPerSecond: number, patience: number): boolean {
    if (this.#limit >= NO_LIMIT) return true;
    const calm = Math.min(Math.max((1000 * CALM_CALLS) / callsPerSecond, MIN_CALM), MAX_CALM);
    return now - this.#refusedAt > calm || now - this.#endedAt > Math.max(calm, 2 * patience);
  }

  refused(now: number): void {
    this.#refusedAt = now;
  }

  /** `others` are the calls that are still in flight. */
  succeeded(ms: number, usual: number, others: number, now: number): void {
    this.#endedAt = now;
    // Slowness that a single call meets is no queue: the dependency has become slower.
    if (this.#limit < 2) this.#slowdown += (Math.max(ms / (usual + 1), 1) - this.#slowdown) / 6;
    if (ms > 2 * usual * this.#slowdown + 100) {
      if (now - ms >= this.#promptSentAt) this.#set(this.#limit - 0.5);
      return;
    }
    this.#promptSentAt = Math.max(this.#promptSentAt, now - ms);
    if (!this.#isCautious) this.#set(this.#limit * 3);
    else if (others + 1 >= 0.75 * this.calls) this.#set(this.#limit + 0.5);
  }

  failed(now: number): void {
    this.#endedAt = now;
    if (!this.#isCautious) this.#set(this.#limit / 2);
  }

  /** Calls that were in flight together time out together, and that is one piece of news. */
  timedOut(startedAt: number, now: number): void {
    this.#endedAt = now;
    if (startedAt < Math.max(this.#cutAt, this.#promptSentAt)) return;
    this.#cutAt = now;
    this.#set(this.#limit * 0.7);
  }

  #set(limit: number): void {
    this.#limit = Math.min(Math.max(limit, 1), NO_LIMIT);
  }
}
