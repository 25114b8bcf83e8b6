import type { Health } from './health';

/** A break of `duration` milliseconds. Callers are told to come back up to `spread` after its end. */
export interface Break {
  readonly duration: number;
  readonly spread: number;
  /** For how long after its end the probe may be kept for another kind of call than the failing one. */
  readonly yieldFor: number;
  /** How much of it `Retry-After` added. That does not bind calls with other credentials. */
  readonly askedFor?: number;
}

export const MIN_BREAK = 1000;
export const MAX_FIRST_BREAK = 5000;
const MAX_BREAK = 15_000;
const MAX_SPREAD = 1000;
/** How long a new outage is expected to go on, in seconds. An older one is expected to last longer. */
const NEW_OUTAGE = 8;

export function fixedBreak(duration: number): Break {
  return { duration, spread: 0, yieldFor: 0 };
}

/** A break that lasts at least as long as the dependency `asked`. A chosen length binds every call. */
export function lengthened(chosen: Break, asked: number): Break {
  if (asked <= chosen.duration) return chosen;
  return { ...fixedBreak(asked), askedFor: chosen.yieldFor && asked - chosen.duration };
}

/**
 * Short breaks waste probes, and long ones refuse calls after the recovery. The sum of the two is least
 * at the square root of the time that the outage has left over the rate of calls.
 */
export function selfTuningBreak({ outage, arrivals }: Health, now: number): Break {
  const age = outage?.downFor(now) ?? 0;
  const most = outage ? MAX_BREAK : MAX_FIRST_BREAK;
  const best = 1000 * Math.sqrt((age / 1000 + NEW_OUTAGE) / arrivals.perSecond(now));
  const duration = Math.round(Math.min(Math.max(best, MIN_BREAK), most));
  return { duration, spread: Math.min(MAX_SPREAD, most - duration), yieldFor: duration };
}

/**
 * The part of the spread that the `nth` refused caller is given, so that one which comes back on the
 * dot does not win every probe. Multiples of the golden ratio scatter evenly, and the same each time.
 */
export function scatter(nth: number): number {
  return (nth * 0.618_033_988_75) % 1;
}
