// Which keys among ofetch's options are ours. Any other key is passed on to `fetch`, as in ofetch.
import { CIRCUIT_RULES } from '../options/validate';
import { REGISTRY } from '../registry/circuit-breaker-registry';
import { ANYTHING, DURATION_OR_ZERO, FUNCTION, leftOut, oneOf } from '../support/rules';
import { problemsWith, type Rule } from '../support/rules';

/** Where options are given. */
type Place = 'client' | 'fetch' | 'raw';

/** For each key its rule, and the one place that takes it if not all do. */
const OWN = new Map<string, [rule: Rule, only?: Place | 'circuit']>([
  ...Object.keys(CIRCUIT_RULES).map((key): [string, [Rule, 'circuit']] => [
    key,
    [ANYTHING, 'circuit'],
  ]),
  ['circuit', [ANYTHING]],
  ['idleTimeout', [DURATION_OR_ZERO]],
  ['fallback', [FUNCTION, 'fetch']],
  ['registry', [REGISTRY, 'client']],
  ['fetch', [FUNCTION, 'client']],
  ['refusal', [oneOf('throw', 'response'), 'client']],
]);

const WHERE = { client: 'on the client', fetch: 'on a call of fetch()', circuit: 'inside circuit' };

const FOR_THE_CIRCUIT = leftOut('of a single call: give it to the client');

/** What a single call takes as `circuit`. */
export const CALL_CIRCUIT_RULES = {
  ...CIRCUIT_RULES,
  samplingDuration: FOR_THE_CIRCUIT,
  samplingSize: FOR_THE_CIRCUIT,
  manualControl: FOR_THE_CIRCUIT,
  stateProvider: FOR_THE_CIRCUIT,
  clock: FOR_THE_CIRCUIT,
};

export function isOurs(key: string): boolean {
  return OWN.has(key);
}

/** Every problem of our own keys among `options`. */
export function ownProblems(options: object, place: Place): string[] {
  const problems: string[] = [];
  for (const key in options) {
    const value: unknown = options[key as keyof object];
    const [rule, only = place] = OWN.get(key) ?? [];
    if (!rule || value === undefined) continue;
    if (only === place) problems.push(...problemsWith(key, value, rule));
    else problems.push(`${key} belongs ${WHERE[only as keyof typeof WHERE]}`);
  }
  return problems;
}
