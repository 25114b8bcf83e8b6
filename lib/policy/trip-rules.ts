import { MIN_FAILURES } from './evidence';
import type { Health } from './health';

/** Failures in a row, among some recent calls: one circuit's, or the sums of several processes'. */
export interface Run {
  readonly streak: number;
  readonly calls: number;
}

/** One way for failures to open a circuit. */
export interface TripRule {
  readonly reason: 'failures' | 'failure-ratio';
  /** Asked after each failure. */
  isMet(health: Health, now: number): boolean;
  /** Asked by a fleet, of failures that no one circuit has seen. */
  isMetBy(run: Run): boolean;
}

/** A window with fewer successes than this cannot tell a blip from an outage. */
export const QUIET = 20;
/** Failures must go on this much longer than a success takes, or the successes may be on their way. */
export const BLIP = 300;
/** Rate limits are mostly by the second, so a longer run of nothing but failures is not one. */
const RATE_WINDOW = 1200;
/** Under this many calls a second, failures are not put down to our own load. */
const LIGHT_LOAD = 2;

/** The default: opens when failures have outrun successes for longer than a blip. */
export const selfTuningRule: TripRule = {
  reason: 'failures',
  isMet(health, now) {
    const { evidence, outage } = health;
    if (evidence.score < evidence.openingScore) return false;
    if (health.kinds?.haveSparedOne(evidence.failingSince, now)) return false;
    const { usual } = health.latencyOf(0);
    if (outage?.isTolerated(now) && health.arrivals.perSecond(now) >= LIGHT_LOAD) {
      return evidence.streak >= MIN_FAILURES && now - evidence.streakSince >= RATE_WINDOW + usual;
    }
    const isQuiet = evidence.window.calls - evidence.window.failures < QUIET;
    // Calls that timed out have already waited longer than a success takes.
    const blip = health.isUnresponsive ? BLIP : BLIP + usual;
    return (isQuiet && health.inFlight === 0) || now - evidence.failingSince >= blip;
  },
  isMetBy: ({ streak, calls }) => streak >= MIN_FAILURES && streak ** 2 >= calls - streak,
};

/** Opens at `threshold` failures in a row, if they are at least `share` of the window's calls. */
export function streakRule(threshold: number, share = 0): TripRule {
  const isMetBy = ({ streak, calls }: Run): boolean =>
    streak >= threshold && streak / calls >= share;
  return {
    reason: 'failures',
    isMet: ({ evidence }) => isMetBy({ streak: evidence.streak, calls: evidence.window.calls }),
    isMetBy,
  };
}

/** Opens when at least `ratio` of at least `minimum` calls in the window failed. */
export function ratioRule(ratio: number, minimum: number): TripRule {
  return {
    reason: 'failure-ratio',
    isMet: ({ evidence: { window } }) =>
      window.calls >= Math.min(minimum, window.size ?? Infinity) &&
      // By division: 7 / 100 is exactly 0.07, while 0.07 * 100 is more than 7.
      window.failures / window.calls >= ratio,
    isMetBy: ({ streak, calls }) => calls >= minimum && streak / calls >= ratio,
  };
}
