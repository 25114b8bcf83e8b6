import type { SentCall } from './sent-call';
import { CALM_CALLS, FIRST_LIMIT_LIFE, MAX_LIMIT, MIN_PATIENCE } from './tuning';

/**
 * Finds how many calls at once a dependency can take, as TCP finds a link's capacity: it rises while
 * answers are prompt, and falls when they are slow.
 */
export class ConcurrencyLimit {
  /** The calls that may hold a slot. Those that no longer do are dropped when room is wanted. */
  readonly holders = new Set<SentCall>();
  /** How many times its usual latency the dependency takes with nothing of ours queued. */
  #slowdown = 1;

  constructor(
    private limit: number,
    private readonly callsPerSecond: number,
    private readonly lapsesAt: number,
    private refusedAt: number,
  ) {}

  /** The calls that may be in flight. */
  get calls(): number {
    return Math.floor(this.limit);
  }

  /** When it lapses, or nobody will have run into it for long enough. */
  get endsAt(): number {
    const calm = Math.max((1000 * CALM_CALLS) / this.callsPerSecond, MIN_PATIENCE);
    return Math.min(this.refusedAt + Math.min(calm, FIRST_LIMIT_LIFE), this.lapsesAt);
  }

  isFull(now: number): boolean {
    return this.holders.size >= this.calls && this.#slotsTaken(now) >= this.calls;
  }

  arrived(call: SentCall, now: number, goes: boolean): void {
    if (goes) this.holders.add(call);
    else this.refusedAt = now;
  }

  succeeded({ waited, latency }: SentCall, now: number): void {
    if (latency.hasSlowCalls && waited > MIN_PATIENCE) return;
    // Slowness that a single call meets is no queue: the dependency has become slower.
    const slowdown = Math.max(waited / (latency.usual + 1), 1);
    if (this.limit < 2) this.#slowdown += (slowdown - this.#slowdown) / 6;
    if (!latency.isPrompt(waited, this.#slowdown)) this.limit -= 0.5;
    else if (this.#slotsTaken(now) + 1 >= 0.75 * this.calls) this.limit += 0.5;
    this.limit = Math.min(Math.max(this.limit, 1), MAX_LIMIT);
  }

  #slotsTaken(now: number): number {
    for (const call of this.holders) if (!holdsSlot(call, now)) this.holders.delete(call);
    return this.holders.size;
  }
}

/** A call holds no slot once it is long late, or may be one of those that are slow by nature. */
function holdsSlot({ isWaiting, sentAt, latency }: SentCall, now: number): boolean {
  if (!isWaiting || latency.usual > MIN_PATIENCE) return false;
  return latency.hasSlowCalls ? latency.isPrompt(now - sentAt) : now - sentAt < latency.late;
}
