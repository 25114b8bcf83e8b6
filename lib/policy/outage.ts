import { ConcurrencyLimit } from './concurrency-limit';
import type { Haste, SentCall } from './sent-call';
import { EARLY_PROBES, FIRST_LIMIT_LIFE, GOOD_SPELL, MAX_FIRST_BREAK } from './tuning';
import { MAX_LIMIT_LIFE, MAX_TOLERANCE, MIN_TOLERANCE, MOMENT, PROBATION } from './tuning';

/** An outage, stored. `closedFor` is absent while calls are stopped. */
export interface OutageRecord {
  age: number;
  downFor: number;
  relapses: number;
  /** Breaks in a row after which the first probe passed. */
  needlessBreaks: number;
  timedOut: boolean;
  /** Whether the latest relapse came after a good spell. */
  wasBack: boolean;
  closedFor?: number;
}

/** What others may know of an outage. `lull` is for how long nobody had called before the latest call. */
export type OutageStatus = OutageRecord & { refused: number; lull: number; isTolerated: boolean };

/** What has shown an outage: `hang` is only the want of answers, which may yet come. */
export type Symptom = 'errors' | 'timeouts' | 'hang' | 'overload';

/** One spell of trouble: from an opening, through any relapses, to the end of the last probation. */
export class Outage {
  /** Whether answers come from a queue that we know of. */
  isOverload = false;
  /** Whether no call has really failed, so that a late success would show that they were only slow. */
  isInDoubt = false;
  readonly #history: Omit<OutageRecord, 'age' | 'downFor' | 'closedFor'>;
  readonly #since: number;
  #downSince: number;
  #closedAt: number | undefined;
  #calledAt: number;
  #lull = 0;
  #refused = 0;
  /** Successes since the latest close. */
  #successes = 0;
  #earlyProbes = 0;
  #gestureAt = -Infinity;
  #limit: ConcurrencyLimit | undefined;

  constructor(record: Partial<OutageRecord>, savedAt: number) {
    const { relapses = 0, needlessBreaks = 0, timedOut = false, wasBack = false } = record;
    this.#history = { relapses, needlessBreaks, timedOut, wasBack };
    this.#since = savedAt - (record.age ?? 0);
    this.#downSince = savedAt - (record.downFor ?? 0);
    this.#calledAt = savedAt;
    if (record.closedFor !== undefined) this.#closedAt = savedAt - record.closedFor;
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
  get toleratedUntil(): number {
    const { needlessBreaks, wasBack } = this.#history;
    // A probe can pass by luck, but hardly a good spell after it as well.
    const proofs = needlessBreaks - 2 + (wasBack ? 1 : 0);
    const tolerance = needlessBreaks < 2 ? 0 : Math.min(MIN_TOLERANCE * 4 ** proofs, MAX_TOLERANCE);
    return (this.#closedAt ?? -Infinity) + tolerance;
  }

  isOver(now: number): boolean {
    if (this.#closedAt === undefined) return false;
    return now >= Math.max(this.toleratedUntil, this.#limit?.endsAt ?? -Infinity) + PROBATION;
  }

  /** Says whether a call goes out. One that `isDue` does, and one in `haste` may probe early. */
  arrived(call: SentCall, now: number, isDue: boolean, haste: Haste | undefined): boolean {
    const goes = isDue || (!!haste && call.rules.tunesBreaks && this.#allowsEarlyProbe(haste, now));
    [this.#lull, this.#calledAt] = [now - this.#calledAt, now];
    if (!goes) this.#refused++;
    this.limitAt(now)?.arrived(call, now, goes);
    return goes;
  }

  /** Any news of a call. One that has really failed leaves no doubt. */
  reported(call: SentCall, hasFailed: boolean): void {
    if (!call.isWaiting) this.#limit?.holders.delete(call);
    if (hasFailed) this.isInDoubt = false;
  }

  /** Among many calls some succeed by luck, so only the first ones after a close can make a good spell. */
  count(succeeded: boolean): void {
    if (succeeded) this.#successes++;
    else if (!this.hasGoodSpell) this.#successes = -Infinity;
  }

  opened(now: number, symptom: Symptom, wasClosed: boolean): void {
    if (this.#closedAt !== undefined) {
      this.#history.relapses++;
      this.#history.wasBack = this.hasGoodSpell;
      if (this.hasGoodSpell) this.#downSince = now;
    }
    this.#closedAt = this.#limit = undefined;
    this.#successes = 0;
    this.#history.timedOut ||= symptom !== 'errors';
    this.isOverload ||= symptom === 'overload';
    this.isInDoubt = !this.isOverload && (wasClosed ? symptom === 'hang' : this.isInDoubt);
  }

  /** Says whether a limit is called for. A dependency that is quite up or quite down is not troubled by our load. */
  closed(now: number, failedProbes: number): boolean {
    [this.#closedAt, this.#earlyProbes] = [now, 0];
    const history = this.#history;
    history.needlessBreaks = failedProbes === 0 ? history.needlessBreaks + 1 : 0;
    const isFlapping = history.wasBack && failedProbes > 0 && !history.timedOut;
    return this.isOverload || (history.relapses > 0 && !isFlapping);
  }

  beginLimit(calls: number, callsPerSecond: number, now: number): void {
    const { relapses } = this.#history;
    const life = Math.min(FIRST_LIMIT_LIFE * 2 ** Math.max(0, relapses - 1), MAX_LIMIT_LIFE);
    const lapsesAt = (this.#closedAt ?? now) + life;
    this.#limit = new ConcurrencyLimit(calls, callsPerSecond, lapsesAt, now);
  }

  status(now: number): OutageStatus {
    const isTolerated = now < this.toleratedUntil;
    return Object.assign(this.save(now), { refused: this.#refused, lull: this.#lull, isTolerated });
  }

  save(now: number): OutageRecord {
    const [age, downFor] = [now - this.#since, this.hasGoodSpell ? 0 : now - this.#downSince];
    const closed = this.#closedAt !== undefined && { closedFor: now - this.#closedAt };
    return { age, downFor, ...this.#history, ...closed };
  }

  #allowsEarlyProbe(haste: Haste, now: number): boolean {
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
}
