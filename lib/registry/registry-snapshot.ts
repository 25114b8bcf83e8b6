import type { CircuitRecord } from '../circuit/circuit-snapshot';
import { totalsOf } from '../circuit/circuit-status';
import { MAX_DESCRIPTION } from '../classify/describe-outcome';
import { CIRCUIT_RULES } from '../options/validate';
import { OPEN_REASONS } from '../policy/policy-status';
import { BUCKETS } from '../policy/sampling-window';
import { alike, BOOLEAN, COUNT, DURATION, eachOf, listOf, MAX_DURATION } from '../support/rules';
import { NAME, numberFrom, oneOf, optional, problemsWith, shape, stringOf } from '../support/rules';
import type { Rule } from '../support/rules';
import type { ErrorLike } from '../support/values';

/** A circuit as a registry stores it. */
export interface StoredCircuit extends CircuitRecord {
  /** The wall-clock time of the snapshot, in milliseconds since the epoch. */
  takenAt: number;
  /** Whether the circuit is exempt from eviction. */
  kept: boolean;
}

/** A registry's circuits as plain JSON, for `restore()`. Options are not part of it. */
export interface RegistrySnapshot {
  version: 1;
  circuits: StoredCircuit[];
}

const COUNTS = listOf(COUNT);
const TIME = numberFrom(0, Number.MAX_SAFE_INTEGER);

const OUTAGE = shape({
  ...alike(TIME, 'age', 'downFor'),
  ...alike(BOOLEAN, 'timedOut', 'wasBack'),
  ...alike(COUNT, 'relapses', 'needlessBreaks'),
  closedFor: optional(TIME),
});
const LEARNT = shape({
  score: COUNT,
  failingFor: TIME,
  latency: shape({ usual: TIME, slowest: TIME, answers: COUNT }),
  arrivals: shape({ count: COUNT, span: TIME }),
  unresponsive: BOOLEAN,
  outage: optional(OUTAGE),
});

const CIRCUIT = shape({
  name: NAME,
  state: oneOf('closed', 'open', 'half-open', 'isolated'),
  // Rounding up can carry a break of a day one millisecond over.
  retryAfter: optional(numberFrom(0, MAX_DURATION + 1)),
  ...alike(COUNT, 'calls', 'failures', 'takenAt', 'streak', 'halfOpenAttempts'),
  totals: shape(alike(COUNT, ...Object.keys(totalsOf()))),
  reason: optional(oneOf(...OPEN_REASONS)),
  limit: optional(COUNT),
  lastHandled: optional(stringOf(/^/, MAX_DESCRIPTION, `at most ${MAX_DESCRIPTION} characters`)),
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
  const size = window.size as number;
  const outcomes = stringOf(/^[01]*$/, size, `a string of at most ${size} zeros and ones`);
  if ('size' in window) return { size: CIRCUIT_RULES.samplingSize, outcomes };
  const fits = (it: number[], most: number[]): boolean =>
    it.length === BUCKETS && !it.some((n, at) => n > most[at]);
  const words = `${BUCKETS} counts, with no more failures than calls`;
  const buckets = (most: number[]): Rule => [(it) => COUNTS[0](it) && fits(it as [], most), words];
  const failures = buckets(Object(window.calls) as number[]);
  return { duration: DURATION, age: numberFrom(0, MAX_DURATION), calls: buckets([]), failures };
}
