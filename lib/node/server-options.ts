import type { CircuitOptions } from '../options/circuit-options';
import { defaults, overlay, type CircuitDefaults } from '../options/settings';
import { CIRCUIT_RULES, OF_ONE_CIRCUIT } from '../options/validate';
import { BOOLEAN, leftOut, OBJECT, problemsIn, rejectProblems } from '../support/rules';
import { unlessThrown } from '../support/values';

/** With those that have a default, the circuit options that are plain data. Runtime config can carry no others. */
const RATIO_OPTIONS = ['failureRatio', 'minimumThroughput', 'samplingSize'] as const;

/** The circuit options that a config file or an environment variable can set. */
export type PlainCircuitOptions = Pick<CircuitOptions, PlainKey>;
type PlainKey = keyof CircuitDefaults | (typeof RATIO_OPTIONS)[number];

/** What `circuitBreaker` holds, in `nuxt.config` and in runtime config. */
export interface ServerOptions {
  /** `false` leaves the server as it would be without the module. Default: `true`. */
  enabled?: boolean;
  /** How the circuits of `defaultRegistry` decide. Give functions to `addCircuitOptions()`. */
  circuit?: PlainCircuitOptions;
}

const RULES = { enabled: BOOLEAN, circuit: OBJECT };
const PLAIN: string[] = [...Object.keys(defaults()), ...RATIO_OPTIONS];
const PLAIN_RULES = {
  ...CIRCUIT_RULES,
  ...leftOut(
    Object.keys(CIRCUIT_RULES).filter((key) => !PLAIN.includes(key)),
    'of the config, which holds only plain data (pass it to addCircuitOptions() in a server plugin)',
  ),
  ...leftOut(OF_ONE_CIRCUIT, 'of the config, which is for every circuit (give it to a client)'),
};

/** The options that some values of `circuitBreaker` set, each over those before it. Throws every problem of any. */
export function readOptions(...configs: unknown[]): Required<ServerOptions> {
  const read = { enabled: true, circuit: {} };
  const problems = configs.flatMap((config) => {
    const options = withoutUnset(config ?? {}) as ServerOptions;
    const circuit = OBJECT[0](options.circuit) ? (withoutUnset(options.circuit) as object) : {};
    read.circuit = overlay(read.circuit, circuit);
    read.enabled = options.enabled ?? read.enabled;
    return [...problemsIn(options, RULES), ...problemsIn(circuit, PLAIN_RULES)];
  });
  // Nitro copies a variable into a key that runtime config has, so its problem can come up twice.
  rejectProblems([...new Set(problems)]);
  return read;
}

/** Nitro writes '' in place of `undefined`, and an empty environment variable holds it too. */
function withoutUnset(value: unknown): unknown {
  if (!OBJECT[0](value)) return value;
  return Object.fromEntries(Object.entries(value as object).filter(([, item]) => item !== ''));
}

/** The options that the variables which begin with `prefix` and `CIRCUIT_BREAKER_` set. Not checked. */
export function optionsInEnvironment(prefix: string): object {
  const env = (globalThis as { process?: { env: Record<string, string> } }).process?.env ?? {};
  const parse = (text = ''): unknown => unlessThrown((): unknown => JSON.parse(text)) ?? text;
  const start = `${prefix}CIRCUIT_BREAKER_CIRCUIT_`;
  const circuit: Record<string, unknown> = {};
  for (const name of Object.keys(env).filter((it) => it.startsWith(start))) {
    const words = name.slice(start.length).toLowerCase();
    circuit[words.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())] = parse(env[name]);
  }
  return { enabled: parse(env[`${prefix}CIRCUIT_BREAKER_ENABLED`]), circuit };
}
