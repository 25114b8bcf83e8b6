import type { CallKinds } from './call-kinds';
import { QueueWatch } from './queue-watch';

/** For how long after a close an opening is a relapse. */
const PROBATION = 10_000;
/** The bounds of the time that a circuit stays closed once breaks have stopped helping. */
const MIN_TOLERANCE = 2000;
const MAX_TOLERANCE = 60_000;
/** The successes after a close which show that the dependency was really back, if only for a while. */
const GOOD_SPELL = 3;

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

/** One spell of trouble: from an opening, through any relapses, to the end of the last probation. */
export class Outage {
  readonly since: number;
  #downSince: number;
  #openedAt: number;
  #closedAt: number | undefined;
  #calledAt: number;
  #relapses = 0;
  /** Breaks in a row after which the first probe passed. */
  #needlessBreaks = 0;
  /** Successes since the latest close. */
  #successes = 0;
  /** Whether the latest relapse came after a good spell. */
  #wasBack = false;
  /** The most promising kind of call that has been refused, and how many have been that had not failed. */
  #waitingKind = 0;
  #hopefulRefusals = 0;
  #holdsCallsUntil = -Infinity;
  #timedOut = false;
  #queue: QueueWatch | undefined;

  constructor(since: number) {
    this.since = this.#downSince = this.#openedAt = this.#calledAt = since;
  }

  static restore(record: OutageRecord, savedAt: number): Outage {
    const outage = new Outage(savedAt - record.age);
    outage.#downSince = savedAt - record.downFor;
    outage.#calledAt = savedAt;
    outage.#relapses = record.relapses;
    outage.#needlessBreaks = record.needlessBreaks;
    outage.#timedOut = record.timedOut;
    outage.#wasBack = record.wasBack;
    if (record.closedFor !== undefined) outage.#closedAt = savedAt - record.closedFor;
    return outage;
  }

  get relapses(): number {
    return this.#relapses;
  }

  /** Whether it has shown itself in timeouts or a hang, and not only in errors. */
  get timedOut(): boolean {
    return this.#timedOut;
  }

  /** When a call last came, while calls are stopped. */
  get calledAt(): number {
    return this.#calledAt;
  }

  /** Until then, calls wait for a probe's verdict and are not refused. */
  get holdsCallsUntil(): number {
    return this.#holdsCallsUntil;
  }

  /** Whether answers have slowed down since the close, as they did on the way to the timeouts. */
  get isQueueing(): boolean {
    return this.#queue?.seesQueue === true;
  }

  /** A dependency that is either quite up or quite down is not troubled by the number of our calls. */
  get callsForLimit(): boolean {
    const isFlapping = this.#wasBack && this.#needlessBreaks === 0;
    return this.#relapses > 0 && (this.#timedOut || !isFlapping);
  }

  /** The milliseconds since the dependency last worked for a while. */
  downFor(now: number): number {
    return this.#successes >= GOOD_SPELL ? 0 : Math.max(0, now - this.#downSince);
  }

  opened(now: number, timedOut: boolean): void {
    if (this.#closedAt !== undefined) {
      this.#relapses++;
      this.#wasBack = this.#successes >= GOOD_SPELL;
      if (this.#wasBack) this.#downSince = now;
    }
    this.#closedAt = undefined;
    this.#openedAt = this.#calledAt = now;
    this.#successes = 0;
    this.#queue = undefined;
    this.#holdsCallsUntil = -Infinity;
    this.#timedOut ||= timedOut;
  }

  refused(now: number, kind: number, kinds: CallKinds | undefined): void {
    this.#calledAt = now;
    if (!kind || !kinds) return;
    const promise = kinds.promise(kind);
    if (promise > kinds.promise(kinds.lastFailed)) this.#hopefulRefusals++;
    if (!this.#waitingKind || promise >= kinds.promise(this.#waitingKind)) this.#waitingKind = kind;
  }

  /** Whether calls that are more likely to succeed than one of this kind are being refused. */
  hasBetterWaiting(kind: number, kinds: CallKinds): boolean {
    return this.#hopefulRefusals >= 2 && kinds.promise(kind) < kinds.promise(this.#waitingKind);
  }

  /** A probe goes out, and the calls of the next `hold` milliseconds may wait for it. */
  probed(now: number, hold: number): void {
    this.#calledAt = now;
    this.#holdsCallsUntil = Math.max(this.#holdsCallsUntil, now + hold);
  }

  closed(now: number, failedProbes: number): void {
    this.#closedAt = now;
    this.#needlessBreaks = failedProbes === 0 ? this.#needlessBreaks + 1 : 0;
  }

  /** `ms` is how long the call took, if that means anything. */
  succeeded(sentAt: number, ms: number | undefined, usual: number): void {
    if (this.#closedAt !== undefined) this.#successes++;
    if (!this.#timedOut || ms === undefined || sentAt < this.#openedAt) return;
    if (this.#closedAt === undefined) this.#queue = new QueueWatch(ms);
    else this.#queue?.add(sentAt, ms, usual);
  }

  /** Among many calls some succeed by luck, so only the first ones after a close can make a good spell. */
  failed(): void {
    if (this.#closedAt !== undefined && this.#successes < GOOD_SPELL) this.#successes = -Infinity;
  }

  /**
   * A dependency that passes every probe and then relapses is not down: it limits our rate, or some
   * calls are bad. Breaks only lose its successes, so each such break puts the next off for longer.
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
      downFor: this.downFor(now),
      relapses: this.#relapses,
      needlessBreaks: this.#needlessBreaks,
      timedOut: this.#timedOut,
      wasBack: this.#wasBack,
      ...(this.#closedAt !== undefined && { closedFor: Math.max(0, now - this.#closedAt) }),
    };
  }

  get #tolerance(): number {
    if (this.#needlessBreaks < 2) return 0;
    // A probe can pass by luck, but hardly a good spell after it as well.
    const proofs = this.#needlessBreaks - 2 + (this.#wasBack ? 1 : 0);
    return Math.min(MIN_TOLERANCE * 4 ** proofs, MAX_TOLERANCE);
  }
}
