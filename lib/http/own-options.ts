// Which keys among ofetch's options are ours. Any other key is passed on to `fetch`, as in ofetch.
import { ANYTHING, FUNCTION, problemsWith, type Rule } from '../support/rules';
import { CIRCUIT_RULES } from '../options/validate';
import { REGISTRY } from '../registry/circuit-breaker-registry';

/** The rule for each of our keys, or the words for where it belongs instead. */
type OwnRules = ReadonlyMap<string, Rule | string>;

const MISPLACED = Object.keys(CIRCUIT_RULES).map((key) => [key, 'inside circuit'] as const);
const ON_FETCH = 'on a call of fetch()';
const ON_CLIENT = 'on the client';

function ownRules(rules: Record<'fallback' | 'registry' | 'fetch', Rule | string>): OwnRules {
  return new Map([...MISPLACED, ...Object.entries({ ...rules, circuit: ANYTHING })]);
}

export const CLIENT_RULES = ownRules({ fallback: ON_FETCH, registry: REGISTRY, fetch: FUNCTION });
export const FETCH_RULES = ownRules({ fallback: FUNCTION, registry: ON_CLIENT, fetch: ON_CLIENT });
export const RAW_RULES = ownRules({ fallback: ON_FETCH, registry: ON_CLIENT, fetch: ON_CLIENT });

export function namesOurs(options: object): boolean {
  for (const key in options) if (CLIENT_RULES.has(key)) return true;
  return false;
}

export function ownProblems(options: object, rules: OwnRules): string[] {
  const problems: string[] = [];
  for (const key in options) {
    const value: unknown = options[key as keyof object];
    const rule = rules.get(key);
    if (!rule || value === undefined) continue;
    if (typeof rule === 'string') problems.push(`${key} belongs ${rule}`);
    else if (!rule[0](value)) problems.push(...problemsWith(key, value, rule));
  }
  return problems;
}
