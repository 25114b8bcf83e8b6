import { emptyTotals } from '../circuit/circuit-snapshot';
import { BUCKETS } from '../circuit/time-window';
import { MAX_DESCRIPTION } from '../classify/describe-outcome';
import { isObject, type ErrorLike } from '../errors/find-cause';
import {
  BOOLEAN,
  COUNT,
  DURATION,
  listOf,
  MAX_DURATION,
  NAME,
  numberFrom,
  OBJECT,
  oneOf,
  optional,
  problemsWith,
  type Rule,
} from '../support/rules';
import { CIRCUIT_RULES } from '../options/validate';
import type { RegistrySnapshot } from './registry-snapshot';

const COUNTS = listOf(COUNT);

const CIRCUIT: Record<string, Rule> = {
  name: NAME,
  state: oneOf('closed', 'open', 'half-open', 'isolated'),
  // Rounding up can carry a break of a day one millisecond over.
  retryAfter: optional(numberFrom(0, MAX_DURATION + 1)),
  calls: COUNT,
  failures: COUNT,
  totals: OBJECT,
  lastHandled: optional(text(/^/, MAX_DESCRIPTION)),
  takenAt: COUNT,
  streak: COUNT,
  halfOpenAttempts: COUNT,
  kept: BOOLEAN,
  window: OBJECT,
};
const TOTALS = Object.fromEntries(Object.keys(emptyTotals()).map((key) => [key, COUNT]));

/** @throws TypeError that names the first field at fault. */
export function checkSnapshot(snapshot: unknown): asserts snapshot is RegistrySnapshot {
  const { circuits } = check('snapshot', snapshot, { version: oneOf(1), circuits: listOf(OBJECT) });
  for (const [index, circuit] of (circuits as unknown[]).entries()) {
    const path = `snapshot.circuits[${index}]`;
    const { totals, window } = check(path, circuit, CIRCUIT);
    check(`${path}.totals`, totals, TOTALS);
    check(`${path}.window`, window, windowRules(window as ErrorLike));
  }
}

function windowRules(window: ErrorLike): Record<string, Rule> {
  if ('size' in window) {
    return { size: CIRCUIT_RULES.samplingSize, outcomes: text(/^[01]*$/, window.size as number) };
  }
  const calls = window.calls as number[];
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

/** Checks the fields in order, so that a rule may rely on those before it. */
function check(path: string, value: unknown, rules: Record<string, Rule>): ErrorLike {
  if (!isObject(value)) throw new TypeError(problemsWith(path, value, OBJECT)[0]);
  for (const [key, rule] of Object.entries(rules)) {
    for (const problem of problemsWith(`${path}.${key}`, value[key], rule))
      throw new TypeError(problem);
  }
  return value;
}
