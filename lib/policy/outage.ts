import { ConcurrencyLimit } from './concurrency-limit';
import type { Haste, SentCall } from './sent-call';
import { EARLY_PROBES, FIRST_LIMIT_LIFE, GOOD_SPELL, MAX_LIMIT_LIFE } from './tuning';
import { MAX_FIRST_BREAK, MAX_TOLERANCE, MIN_TOLERANCE, MOMENT, PROBATION } from './tuning';

/** An outage, stored. `closedFor` is absent while calls are stopped. */
export interface OutageRecord {
  age: number;
  downFor: number;
  relapses: number;
  needlessBreaks: number;
  timedOut: boolean;
  wasBack: boolean;
  closedFor?: number;
}

/** What others may know of an outage. */
export interface OutageStatus extends OutageRecord {
  refused: number;
  /** For how long nobody had called before the latest call. */
  lull: number;
  isTolerated: boolean;
}

/** What has shown an outage: `hang` is only the want of answers, which may yet come. */
export type Symptom = 'errors' | 'timeouts' | 'hang' | 'overload';

/** One spell of trouble: from an opening, through any relapses, to the end of the last probation. */
export class Outage {
  readonly #since: number;
  #downSince: number;
  #closedAt: number | undefined;
  #calledAt: number;
  #lull = 0;
  #refused = 0;
  #relapses: number;
  /** Breaks in a row after which the first probe passed. */
  #needlessBreaks: number;
  /** Successes since the latest close. */
  #successes = 0;
  /** Whether the latest relapse came after a good spell. */
  #wasBack: boolean;
  #timedOut: boolean;
  #isOverload = false;
  #isInDoubt = false;
  #earlyProbes = 0;
  #gestureAt = -Infinity;
  #limit: ConcurrencyLimit | undefined;

  constructor(record: Partial<OutageRecord>, savedAt: number) {
    this.#since = savedAt - (record.age ?? 0);
    this.#downSince = savedAt - (record.downFor ?? 0);
    this.#calledAt = savedAt;
    this.#relapses = record.relapses ?? 0;
    this.#needlessBreaks = record.needlessBreaks ?? 0;
    this.#timedOut = record.timedOut ?? false;
    this.#wasBack = record.wasBack ?? false;
    if (record.closedFor !== undefined) this.#closedAt = savedAt - record.closedFor;
  }

  /** Whether answers come from a queue that we know of. */
  get isOverload(): boolean {
    return this.#isOverload;
  }

  /** Whether no call has really failed, so that a late success would show that they were only slow. */
  get isInDoubt(): boolean {
    return this.#isInDoubt && !this.#isOverload;
  }

  /** A dependency that is either quite up or quite down is not troubled by the number of our calls. */
  get callsForLimit(): boolean {
    const isFlapping = this.#wasBack && this.#needlessBreaks === 0 && !this.#timedOut;
    return this.#isOverload || (this.#relapses > 0 && !isFlapping);
  }

  /** Whether the dependency has really been back since the latest close. */
  get hasGoodSpell(): boolean {
    return this.#successes >= GOOD_SPELL;
  }

  limitAt(now: number): ConcurrencyLimit | undefined {
    return this.#limit && now < this.#limit.endsAt ? this.#limit : undefined;
  }

  /**
   * A dependency that passes every probe and then relapses is not down: it limits our rate, or some
   * calls are bad. Breaks only lose its successes, so each such break puts the next off for longer.
   */
  isTolerated(now: number): boolean {
    return now - (this.#closedAt ?? -Infinity) < this.#tolerance;
  }

  isOver(now: number): boolean {
    const calmAt = (this.#closedAt ?? Infinity) + this.#tolerance;
    return now >= Math.max(calmAt, this.#limit?.endsAt ?? -Infinity) + PROBATION;
  }

  /** Says whether a call may probe before the break is over, and counts that. */
  allowsEarlyProbe(haste: Haste, now: number): boolean {
    if (haste === 'unlike') {
      // The first few may have gone to broken calls, before it was clear what those have in common.
      const earned = Math.max(0, Math.log2((now - this.#since) / MAX_FIRST_BREAK));
      return this.#earlyProbes < EARLY_PROBES + earned && ++this.#earlyProbes > 0;
    }
    // One gesture lasts for seconds, and must not set a loop free.
    if (now - this.#gestureAt < MOMENT) return false;
    this.#gestureAt = now;
    return true;
  }

  called(now: number, isRefused: boolean): void {
    this.#lull = now - this.#calledAt;
    this.#calledAt = now;
    if (isRefused) this.#refused++;
  }

  released(call: SentCall): void {
    this.#limit?.released(call);
  }

  succeeded(): void {
    if (this.#closedAt !== undefined) this.#successes++;
  }

  /** Among many calls some succeed by luck, so only the first ones after a close can make a good spell. */
  failed(): void {
    if (this.#closedAt !== undefined && this.#successes < GOOD_SPELL) this.#successes = -Infinity;
  }

  /** A call has ended in a failure. */
  confirm(): void {
    this.#isInDoubt = false;
  }

  opened(now: number, symptom: Symptom, wasClosed: boolean): void {
    if (this.#closedAt !== undefined) {
      this.#relapses++;
      this.#wasBack = this.hasGoodSpell;
      if (this.#wasBack) this.#downSince = now;
    }
    if (wasClosed) this.#isInDoubt = symptom === 'hang';
    this.#closedAt = this.#limit = undefined;
    this.#successes = 0;
    this.#timedOut ||= symptom !== 'errors';
    this.#isOverload ||= symptom === 'overload';
  }

  closed(now: number, failedProbes: number): void {
    this.#closedAt = now;
    this.#earlyProbes = 0;
    this.#needlessBreaks = failedProbes === 0 ? this.#needlessBreaks + 1 : 0;
  }

  beginLimit(calls: number, callsPerSecond: number, now: number): void {
    const life = Math.min(FIRST_LIMIT_LIFE * 2 ** Math.max(0, this.#relapses - 1), MAX_LIMIT_LIFE);
    const lapsesAt = (this.#closedAt ?? now) + life;
    const terms = { calls, lapsesAt, callsPerSecond, isCautious: this.#timedOut };
    this.#limit = new ConcurrencyLimit(terms, now);
  }

  status(now: number): OutageStatus {
    const isTolerated = this.isTolerated(now);
    return Object.assign(this.save(now), { refused: this.#refused, lull: this.#lull, isTolerated });
  }

  save(now: number): OutageRecord {
    return {
      age: now - this.#since,
      downFor: this.hasGoodSpell ? 0 : now - this.#downSince,
      relapses: this.#relapses,
      needlessBreaks: this.#needlessBreaks,
      timedOut: this.#timedOut,
      wasBack: this.#wasBack,
      ...(this.#closedAt !== undefined && { closedFor: now - this.#closedAt }),
    };
  }

  get #tolerance(): number {
    if (this.#needlessBreaks < 2) return 0;
    // A probe can pass by luck, but hardly a good spell after it as well.
    const proofs = this.#needlessBreaks - 2 + (this.#wasBack ? 1 : 0);
    return Math.min(MIN_TOLERANCE * 4 ** proofs, MAX_TOLERANCE);
  }
}
