import type { Evidence } from './evidence';
import { BLIP, BY_CHANCE, MIN_FAILURES, QUIET, RATE_WINDOW, STREAK_SHARE } from './tuning';

/** Failures in a row, among some recent calls: one circuit's, or the sums of several processes'. */
export type Run = { readonly streak: number; readonly calls: number };

/** Where a circuit stands after a failure. */
export interface Trouble {
  readonly evidence: Readonly<Evidence>;
  readonly now: number;
  /** How long a success of the failing call would have taken. */
  readonly usual: number;
  /** Whether the failure was for want of an answer. */
  readonly timedOut: boolean;
  readonly isLast: boolean;
  /** Whether breaks have stopped helping. */
  readonly isTolerated: boolean;
}

/** One way for failures to open a circuit. */
export interface TripRule {
  readonly reason: 'failures' | 'failure-ratio';
  /** Why the circuit should stay closed, in words that follow "but". Nothing if it should open. */
  objection(trouble: Trouble): string | undefined;
  /** Asked by a fleet, of failures that no one circuit has seen. */
  isMetBy(run: Run): boolean;
}

/** The default: opens when failures have outrun successes for longer than a blip. */
export const selfTuningRule: TripRule = {
  reason: 'failures',
  objection(trouble) {
    const { evidence, now, usual, timedOut } = trouble;
    const { streak, streakSince = Infinity, failingSince = Infinity } = evidence;
    if (evidence.score < evidence.openingScore) return 'that is too few to be an outage';
    if (!timedOut && evidence.chanceOfStreak > BY_CHANCE) {
      return 'they fail promptly and others still succeed, which a break would lose';
    }
    if (!trouble.isTolerated) {
      const since = timedOut ? failingSince : streakSince;
      return outlastsBlip(since, trouble) ? undefined : 'it may only be a blip';
    }
    const isLong = streak >= MIN_FAILURES && now - streakSince >= RATE_WINDOW + usual;
    return isLong ? undefined : 'breaks have not helped: every probe passes, as under a rate limit';
  },
  isMetBy: ({ streak, calls }) => streak >= MIN_FAILURES && streak ** 2 >= calls - streak,
};

/** Whether failures that began at `since` are more than a blip, or no success can be on its way. */
export function outlastsBlip(since: number, trouble: Trouble): boolean {
  if (trouble.isLast && trouble.evidence.successes < QUIET) return true;
  // Calls that timed out have already waited longer than a success takes.
  return trouble.now - since >= BLIP + (trouble.timedOut ? 0 : trouble.usual);
}

/** Opens at `threshold` failures in a row. With none named, at a few that are a fair share of the calls. */
export function streakRule(threshold?: number): TripRule {
  const isMetBy = ({ streak, calls }: Run): boolean =>
    threshold ? streak >= threshold : streak >= MIN_FAILURES && streak / calls >= STREAK_SHARE;
  const tooFew = 'too few came in a row to meet the threshold';
  const objection = ({ evidence: { streak, window } }: Trouble): string | undefined =>
    isMetBy({ streak, calls: window.calls }) ? undefined : tooFew;
  return { reason: 'failures', objection, isMetBy };
}

/** Opens when at least `ratio` of at least `minimum` calls in the window failed. */
export function ratioRule(ratio: number, minimum: number): TripRule {
  return {
    reason: 'failure-ratio',
    objection({ evidence: { window } }) {
      if (window.calls < Math.min(minimum, window.size ?? Infinity)) {
        return 'the window holds fewer calls than minimumThroughput';
      }
      // By division: 7 / 100 is exactly 0.07, while 0.07 * 100 is more than 7.
      return window.failures / window.calls >= ratio ? undefined : 'that is under failureRatio';
    },
    isMetBy: ({ streak, calls }) => calls >= minimum && streak / calls >= ratio,
  };
}
