import { emptyTotals } from '../circuit/circuit-status';
import { MAX_DESCRIPTION } from '../classify/describe-outcome';
import type { ErrorLike } from '../errors/find-cause';
import { CIRCUIT_RULES } from '../options/validate';
import { OPEN_REASONS } from '../policy/policy-status';
import { BUCKETS } from '../policy/time-window';
import { BOOLEAN, COUNT, DURATION, MAX_DURATION, NAME, type Rule } from '../support/rules';
import { eachOf, listOf, numberFrom, oneOf, optional, problemsWith, shape } from '../support/rules';
import type { RegistrySnapshot } from './registry-snapshot';

const COUNTS = listOf(COUNT);

const TIME = numberFrom(0, Number.MAX_SAFE_INTEGER);

const LEARNT = shape({
  score: COUNT,
  failingFor: TIME,
  latency: shape({ usual: TIME, slowest: TIME, answers: COUNT }),
  arrivals: shape({ count: COUNT, span: TIME }),
  unresponsive: BOOLEAN,
  outage: optional(
    shape({
      age: TIME,
      downFor: TIME,
      timedOut: BOOLEAN,
      wasBack: BOOLEAN,
      relapses: COUNT,
      needlessBreaks: COUNT,
      closedFor: optional(TIME),
    }),
  ),
});

const CIRCUIT = shape({
  name: NAME,
  state: oneOf('closed', 'open', 'half-open', 'isolated'),
  // Rounding up can carry a break of a day one millisecond over.
  retryAfter: optional(numberFrom(0, MAX_DURATION + 1)),
  calls: COUNT,
  failures: COUNT,
  totals: shape(Object.fromEntries(Object.keys(emptyTotals()).map((key) => [key, COUNT]))),
  reason: optional(oneOf(...OPEN_REASONS)),
  limit: optional(COUNT),
  lastHandled: optional(text(/^/, MAX_DESCRIPTION)),
  takenAt: COUNT,
  streak: COUNT,
  halfOpenAttempts: COUNT,
  kept: BOOLEAN,
  window: shape(windowRules),
  learnt: optional(LEARNT),
});

const SNAPSHOT = shape({ version: oneOf(1), circuits: eachOf(CIRCUIT) });

/** @throws TypeError that names the first field at fault. */
export function checkSnapshot(snapshot: unknown): asserts snapshot is RegistrySnapshot {
  for (const problem of problemsWith('snapshot', snapshot, SNAPSHOT)) throw new TypeError(problem);
}

function windowRules(window: ErrorLike): Record<string, Rule> {
  if ('size' in window) {
    return { size: CIRCUIT_RULES.samplingSize, outcomes: text(/^[01]*$/, window.size as number) };
  }
  const calls = Object(window.calls) as number[];
  const buckets = (limit: (index: number) => number): Rule => [
    (value) => {
      const counts = value as number[];
      return COUNTS[0](value) && counts.length === BUCKETS && counts.every((n, i) => n <= limit(i));
    },
    `${BUCKETS} counts, with no more failures than calls`,
  ];
  return {
    duration: DURATION,
    age: numberFrom(0, MAX_DURATION),
    calls: buckets(() => Infinity),
    failures: buckets((index) => calls[index]),
  };
}

function text(pattern: RegExp, maxLength: number): Rule {
  return [
    (value) => typeof value === 'string' && value.length <= maxLength && pattern.test(value),
    `a string of at most ${maxLength} characters that matches ${String(pattern)}`,
  ];
}
