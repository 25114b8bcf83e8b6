/** For how long after a close an opening is a relapse. */
const PROBATION = 10_000;
/** The bounds of the time that a circuit stays closed once breaks have stopped helping. */
const MIN_TOLERANCE = 2000;
const MAX_TOLERANCE = 60_000;

/** An outage, stored. `closedFor` is absent while calls are stopped. */
export interface OutageRecord {
  age: number;
  relapses: number;
  needlessBreaks: number;
  closedFor?: number;
}

/** One spell of trouble: from an opening, through any relapses, to the end of the last probation. */
export class Outage {
  readonly since: number;
  #relapses = 0;
  /** Breaks in a row after which the first probe passed. */
  #needlessBreaks = 0;
  #closedAt: number | undefined;
  #calledAt: number;
  #otherKindsRefused = 0;

  constructor(since: number) {
    this.since = this.#calledAt = since;
  }

  static restore(record: OutageRecord, savedAt: number): Outage {
    const outage = new Outage(savedAt - record.age);
    outage.#calledAt = savedAt;
    outage.#relapses = record.relapses;
    outage.#needlessBreaks = record.needlessBreaks;
    if (record.closedFor !== undefined) outage.#closedAt = savedAt - record.closedFor;
    return outage;
  }

  get relapses(): number {
    return this.#relapses;
  }

  /** When a call last came, while calls are stopped. */
  get calledAt(): number {
    return this.#calledAt;
  }

  /** Whether calls of other kinds than the failing one are waiting to be let through. */
  get hasOtherKinds(): boolean {
    return this.#otherKindsRefused >= 2;
  }

  opened(now: number): void {
    if (this.#closedAt !== undefined) this.#relapses++;
    this.#closedAt = undefined;
    this.#calledAt = now;
  }

  called(now: number, isOtherKind: boolean): void {
    this.#calledAt = now;
    if (isOtherKind) this.#otherKindsRefused++;
  }

  closed(now: number, failedProbes: number): void {
    this.#closedAt = now;
    this.#needlessBreaks = failedProbes === 0 ? this.#needlessBreaks + 1 : 0;
  }

  /**
   * A dependency that passes every probe and then relapses is not down: it limits our rate, or some
   * calls are bad. Breaks only lose its successes, so each such break doubles the time until the next.
   */
  isTolerated(now: number): boolean {
    return now - (this.#closedAt ?? -Infinity) < this.#tolerance;
  }

  isOver(now: number): boolean {
    return now - (this.#closedAt ?? Infinity) >= this.#tolerance + PROBATION;
  }

  save(now: number): OutageRecord {
    return {
      age: Math.max(0, now - this.since),
      relapses: this.#relapses,
      needlessBreaks: this.#needlessBreaks,
      ...(this.#closedAt !== undefined && { closedFor: Math.max(0, now - this.#closedAt) }),
    };
  }

  get #tolerance(): number {
    const doublings = this.#needlessBreaks - 2;
    return doublings < 0 ? 0 : Math.min(MIN_TOLERANCE * 4 ** doublings, MAX_TOLERANCE);
  }
}
