import type { SentCall } from './sent-call';
import { CALM_CALLS, FIRST_LIMIT_LIFE, MAX_LIMIT, MIN_PATIENCE } from './tuning';

/** What a limit starts from. */
export interface LimitTerms {
  readonly calls: number;
  readonly lapsesAt: number;
  readonly callsPerSecond: number;
  /** After timeouts, too many calls build a queue that takes long to drain. Errors cost no such time. */
  readonly isCautious: boolean;
}

/**
 * Finds how many calls at once a dependency can take, as TCP finds a link's capacity: it rises while
 * answers are prompt, and falls when they are slow or time out.
 */
export class ConcurrencyLimit {
  readonly #terms: LimitTerms;
  /** The calls that may hold a slot. Those that have waited too long for that are dropped when room is wanted. */
  readonly #holders = new Set<SentCall>();
  #limit: number;
  #refusedAt: number;
  #cutAt = -Infinity;
  /** How many times its usual latency the dependency takes with nothing of ours queued. */
  #slowdown = 1;

  constructor(terms: LimitTerms, now: number) {
    this.#terms = terms;
    this.#limit = terms.calls;
    this.#refusedAt = now;
  }

  /** The calls that may be in flight. */
  get calls(): number {
    return Math.floor(this.#limit);
  }

  /** When it lapses, or nobody will have run into it for long enough. */
  get endsAt(): number {
    const calm = (1000 * CALM_CALLS) / this.#terms.callsPerSecond;
    const calmAt = this.#refusedAt + Math.min(Math.max(calm, MIN_PATIENCE), FIRST_LIMIT_LIFE);
    return Math.min(calmAt, this.#terms.lapsesAt);
  }

  isFull(now: number): boolean {
    return this.#holders.size >= this.calls && this.#slotsTaken(now) >= this.calls;
  }

  admitted(call: SentCall): void {
    this.#holders.add(call);
  }

  released(call: SentCall): void {
    this.#holders.delete(call);
  }

  refused(now: number): void {
    this.#refusedAt = now;
  }

  succeeded({ waited, latency }: SentCall, now: number): void {
    const { usual } = latency;
    if (latency.hasSlowCalls && waited > MIN_PATIENCE) return;
    // Slowness that a single call meets is no queue: the dependency has become slower.
    if (this.#limit < 2) this.#slowdown += (Math.max(waited / (usual + 1), 1) - this.#slowdown) / 6;
    if (!latency.isPrompt(waited, this.#slowdown)) this.#set(this.#limit - 0.5);
    else if (!this.#terms.isCautious) this.#set(this.#limit * 3);
    else if (this.#slotsTaken(now) + 1 >= 0.75 * this.calls) this.#set(this.#limit + 0.5);
  }

  /** Calls that were in flight together time out together, and that is one piece of news. */
  timedOut({ sentAt }: SentCall, now: number): void {
    if (sentAt < this.#cutAt) return;
    this.#cutAt = now;
    this.#set(this.#limit * 0.7);
  }

  #slotsTaken(now: number): number {
    for (const call of this.#holders) if (!holdsSlot(call, now)) this.released(call);
    return this.#holders.size;
  }

  #set(limit: number): void {
    this.#limit = Math.min(Math.max(limit, 1), MAX_LIMIT);
  }
}

/** A call holds no slot once it is long late, or may be one of those that are slow by nature. */
function holdsSlot({ isWaiting, sentAt, latency }: SentCall, now: number): boolean {
  if (!isWaiting || latency.usual > MIN_PATIENCE) return false;
  return latency.hasSlowCalls ? latency.isPrompt(now - sentAt) : now - sentAt < latency.late;
}
