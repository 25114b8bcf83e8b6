import { fixedBreak, MAX_FIRST_BREAK, MIN_BREAK, selfTuningBreak, type Break } from './breaks';
import { MIN_FAILURES } from './evidence';
import type { Health, HealthView } from './health';
import { FIRST_PATIENCE, MIN_PATIENCE } from './latency';
import type { SentCall } from './sent-call';
import { ratioRule, selfTuningRule, streakRule, type Run, type TripRule } from './trip-rules';

/**
 * Why a circuit stopped calls.
 *
 * - `failures`: a run of them. `failure-ratio`: their share of the window.
 * - `relapse`: either of those, soon after a close. `hang`: calls went unanswered.
 * - `probe`: the probe failed. `fleet`: other processes saw an outage. `manual`: by hand.
 */
export type OpenReason = (typeof OPEN_REASONS)[number];

export const OPEN_REASONS = [
  'failures',
  'failure-ratio',
  'hang',
  'relapse',
  'probe',
  'fleet',
  'manual',
] as const;

/** The options that choose a policy, as the layers name them. */
export interface PolicyOptions {
  readonly threshold?: number | 'auto' | false;
  readonly failureRatio?: number;
  readonly minimumThroughput?: number;
  readonly samplingSize?: number;
  readonly breakDuration?: number | 'auto';
  readonly breakDurationGenerator?: unknown;
  readonly slowCallDuration?: number | 'auto' | false;
}

/** Beside the ratio rule, the share of the window that lets a busy circuit ride out a short streak. */
const STREAK_SHARE = 0.03;
/** A caller that gives up sooner than this was not waiting for a hung dependency. */
const MIN_WAIT = 500;
/** With no call for this long, nothing is known of whether the dependency is back. */
const LULL = 1000;

const SELF_TUNING = [selfTuningRule];

/** Decides when to open, for how long, and what to admit. It holds no state, and reads no clock. */
export class Policy {
  /** The milliseconds after which a call counts as a failure, if that is fixed. */
  readonly slowAfter: number | undefined;
  /** Whether calls that go unanswered can open the circuit. */
  readonly seesHangs: boolean;
  /** Whether it chooses its own breaks, and how calls come back after one. */
  readonly tunesBreaks: boolean;
  /** Whether it needs every success in the right bucket of the window, as a ratio over time does. */
  readonly datesCalls: boolean;
  readonly #rules: readonly TripRule[];
  readonly #fixedBreak: number;

  constructor(options: PolicyOptions) {
    const { breakDuration = 'auto', slowCallDuration = 'auto' } = options;
    this.slowAfter = typeof slowCallDuration === 'number' ? slowCallDuration : undefined;
    this.seesHangs = slowCallDuration === 'auto';
    this.tunesBreaks = breakDuration === 'auto' && !options.breakDurationGenerator;
    this.#rules = tripRules(options);
    this.datesCalls =
      !options.samplingSize && this.#rules.some((it) => it.reason === 'failure-ratio');
    this.#fixedBreak = breakDuration === 'auto' ? MAX_FIRST_BREAK : breakDuration;
  }

  /** Whether it chooses when to open, and so rides out blips, broken routes and rate limits. */
  get tunesOpening(): boolean {
    return this.#rules === SELF_TUNING;
  }

  /** The longest that a caller is told to wait for a probe's verdict. */
  get probeRetryAfter(): number {
    return this.tunesBreaks ? MIN_BREAK : this.#fixedBreak;
  }

  /** Why a failure should open a closed circuit, if it should. */
  reasonToOpen(health: Health, now: number): OpenReason | undefined {
    return this.#rules.find((rule) => rule.isMet(health, now))?.reason;
  }

  /** Whether a success should open a closed circuit: it is one of a queue that only a limit can stop. */
  seesOverloadReturn({ outage }: Health): boolean {
    return !!outage?.isQueueing && outage.relapses === 0 && this.tunesOpening && this.tunesBreaks;
  }

  /** Whether the pooled failures of several processes show an outage. Ratios are not pooled. */
  showsOutage(run: Run): boolean {
    return this.#rules.some((rule) => rule.reason === 'failures' && rule.isMetBy(run));
  }

  /** Whether a circuit that had seen this run would have opened by itself. */
  wouldOpen(run: Run): boolean {
    return this.#rules.some((rule) => rule.isMetBy(run));
  }

  nextBreak(health: Health, now: number): Break {
    return this.tunesBreaks ? selfTuningBreak(health, now) : fixedBreak(this.#fixedBreak);
  }

  /**
   * How much later than the end of a break a call of this kind may probe. A kind that has failed leaves
   * that to others for a while, since it may be all that is broken.
   */
  waitPastBreak(health: Health, { yieldFor, askedFor }: Break, kind: number): number {
    if (askedFor && health.kinds?.hasOtherKey(kind)) return -askedFor;
    return this.#shouldYield(health, kind) ? yieldFor : 0;
  }

  /** The same, after a probe that has hung. */
  waitPastLease(health: Health, kind: number): number {
    return this.tunesBreaks && this.#shouldYield(health, kind) ? MIN_PATIENCE / 2 : 0;
  }

  /** For how long the calls that come with a probe wait for its verdict: after a lull, they all would. */
  waitForProbe(health: Health, reason: OpenReason, now: number): number {
    const isAfterLull = now - (health.outage?.calledAt ?? now) >= LULL;
    // A circuit that only followed the fleet would have refused none of them by itself.
    const mayWait = this.tunesBreaks || reason === 'fleet';
    return mayWait && isAfterLull ? Math.max(LULL, 4 * health.latencyOf(0).usual) : 0;
  }

  /** Where a limit starts after a close, if one may. Calls that have waited for the probe all get their turn. */
  firstLimit(waiting: number): number | undefined {
    return this.tunesBreaks ? Math.max(1, waiting) : undefined;
  }

  /** The calls that may be in flight, while there is a limit. */
  limit(health: Health, now: number): number | undefined {
    return this.tunesBreaks ? health.limitAt(now) : undefined;
  }

  /** The milliseconds until a closed circuit may have room for another call: 0 if it has now. */
  waitForRoom(health: Health, now: number): number {
    const isFull = health.inFlight >= (this.limit(health, now) ?? Infinity);
    return isFull ? Math.max(1, Math.min(health.latencyOf(0).usual, MIN_BREAK)) : 0;
  }

  /** How long a call may go unanswered before that counts against the dependency. */
  patience(health: HealthView, { kind }: Pick<SentCall, 'kind'>): number {
    return this.seesHangs ? health.latencyOf(kind).patience : Infinity;
  }

  /** How long a probe blocks the next. In a hang it will hardly be answered, so it stands for a break. */
  probePatience(health: Health, call: Pick<SentCall, 'kind'>, now: number): number {
    const patience = this.patience(health, call);
    const { usual } = health.latencyOf(call.kind);
    if (!this.seesHangs || !this.tunesBreaks || !health.isUnresponsive || !usual) return patience;
    return Math.min(patience, Math.max(1.5 * selfTuningBreak(health, now).duration, 4 * usual));
  }

  /** Whether a success after `ms` is one of the calls that were taken to hang, and so shows that they did not. */
  disprovesHang(health: Health, ms: number): boolean {
    return (
      2 * ms >= Math.min(Math.max(MIN_PATIENCE, 8 * health.latencyOf(0).usual), FIRST_PATIENCE)
    );
  }

  /**
   * Whether a timeout after `ms` came before the dependency usually answers, and so says nothing. If it
   * has answered nobody for a whole patience, the usual no longer excuses a caller that really waited.
   */
  isImpatient(health: Health, { kind }: SentCall, ms: number, now: number): boolean {
    const { usual, patience } = health.latencyOf(kind);
    return (
      this.tunesOpening && ms < usual && (ms < MIN_WAIT || health.timingOutFor(now) < patience)
    );
  }

  /** Whether a call that was given up after `ms` had waited long enough to be part of a hang. */
  hasWaited(health: Health, { kind }: SentCall, ms: number): boolean {
    return ms >= Math.max(MIN_WAIT, health.latencyOf(kind).usual);
  }

  #shouldYield({ outage, kinds }: Health, kind: number): boolean {
    return kind !== 0 && !!kinds && !!outage?.hasBetterWaiting(kind, kinds);
  }
}

/** Naming an option of the ratio rule asks for that rule. */
function tripRules(options: PolicyOptions): readonly TripRule[] {
  const { threshold, failureRatio, minimumThroughput, samplingSize } = options;
  const namesVolume = (minimumThroughput ?? samplingSize) !== undefined;
  if (threshold !== false && failureRatio === undefined && !namesVolume) {
    return typeof threshold === 'number' ? [streakRule(threshold)] : SELF_TUNING;
  }
  const ratio = ratioRule(failureRatio ?? 0.5, minimumThroughput ?? 20);
  if (typeof threshold === 'number') return [streakRule(threshold), ratio];
  const isRatioAlone = threshold === false || (!threshold && namesVolume);
  return isRatioAlone ? [ratio] : [streakRule(MIN_FAILURES, STREAK_SHARE), ratio];
}
