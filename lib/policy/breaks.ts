import type { PolicyStatus } from './policy-status';
import type { PolicyRules, SentCall } from './sent-call';
import { MAX_BREAK, MAX_FIRST_BREAK, MIN_BREAK, MOMENT, NEW_OUTAGE, PROMPT_COST } from './tuning';

/** A break of `duration` milliseconds. Callers are told to come back up to `spread` after its end. */
export interface Break {
  readonly duration: number;
  readonly spread?: number;
  /** How much of it `Retry-After` added. */
  readonly askedFor?: number;
}

/**
 * Short breaks waste probes, and long ones refuse calls after the recovery. The sum of the two is least
 * at the square root of a probe's cost, times the time that the outage has left, over the rate of calls.
 */
export function nextBreak(rules: PolicyRules, status: PolicyStatus): Break {
  if (!rules.tunesBreaks) return { duration: rules.fixedBreak };
  const { outage, isUnresponsive, callsPerSecond } = status;
  const left = (outage?.downFor ?? 0) / 2 + NEW_OUTAGE;
  const best = Math.sqrt(((isUnresponsive ? 1 : PROMPT_COST) * left * 1000) / callsPerSecond);
  const most = outage ? MAX_BREAK : MAX_FIRST_BREAK;
  const duration = Math.round(Math.min(Math.max(best, MIN_BREAK), most));
  return { duration, spread: Math.min(MOMENT, most - duration) };
}

/**
 * A break, lengthened to what the dependency has `asked` for. A short burst often meets a long
 * `Retry-After`, so by default that is believed only up to the outage's age, and breaks double toward it.
 */
export function lengthened(chosen: Break, asked: number, rules: PolicyRules, age = 0): Break {
  const believed = rules.obeysRetryAfter ? asked : Math.floor(age);
  const duration = Math.min(asked, believed, rules.maxRetryAfter);
  return duration > chosen.duration ? { duration, askedFor: duration - chosen.duration } : chosen;
}

/** How long a probe blocks the next. One that hangs will hardly be answered, so it stands for a break. */
export function leaseFor({ rules, latency }: SentCall, status: PolicyStatus): number {
  if (!rules.seesHangs) return rules.probeTimeout;
  const usual = rules.tunesBreaks && status.usualLatency;
  const standIn = usual ? Math.max(1.5 * nextBreak(rules, status).duration, 4 * usual) : Infinity;
  return Math.min(standIn, latency.patience, rules.probeTimeout);
}

/**
 * The part of the spread that the `nth` refused caller is given, so that one which comes back on the
 * dot does not win every probe. Multiples of the golden ratio scatter evenly, and the same each time.
 */
export function scatter(nth: number, spread = 0): number {
  return Math.floor(spread * ((nth * 0.618_033_988_75) % 1));
}
