import type { CircuitOptions } from '../options/circuit-options';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES } from '../options/validate';
import { BOOLEAN, leftOut, OBJECT, problemsIn, rejectProblems, type Rules } from '../support/rules';

/** The circuit options that are plain data, which is all that runtime config can carry. */
const PLAIN_OPTIONS = [
  'threshold',
  'failureRatio',
  'minimumThroughput',
  'samplingDuration',
  'samplingSize',
  'breakDuration',
  'successThreshold',
  'probeTimeout',
  'slowCallDuration',
  'maxRetryAfter',
  'observeOnly',
] as const;

/** The circuit options that a config file or an environment variable can set. */
export type PlainCircuitOptions = Pick<CircuitOptions, (typeof PLAIN_OPTIONS)[number]>;

/** What `circuitBreaker` holds, in `nuxt.config` and in runtime config. */
export interface ServerOptions {
  /** `false` leaves the server as it would be without the module. Default: `true`. */
  enabled?: boolean;
  /** How the circuits of `defaultRegistry` decide. Give functions to `addCircuitOptions()`. */
  circuit?: PlainCircuitOptions;
}

/** Nitro writes this in place of `undefined`, and an empty environment variable holds it too. */
const UNSET = '';

const NOT_PLAIN = leftOut(
  'of the config, which holds only plain data (pass it to addCircuitOptions() in a server plugin)',
);
const FOR_ONE_CIRCUIT = leftOut('of the config, which is for every circuit (give it to a client)');
const RULES: Rules = { enabled: BOOLEAN, circuit: OBJECT };
const PLAIN_RULES: Rules = {
  ...Object.fromEntries(Object.keys(CIRCUIT_RULES).map((key) => [key, NOT_PLAIN])),
  ...Object.fromEntries(PLAIN_OPTIONS.map((key) => [key, CIRCUIT_RULES[key]])),
  name: FOR_ONE_CIRCUIT,
  stateProvider: FOR_ONE_CIRCUIT,
};

/**
 * The options that some values of `circuitBreaker` set, each over those before it.
 *
 * @throws CircuitOptionsError with every problem of any of them.
 */
export function readOptions(...configs: unknown[]): Required<ServerOptions> {
  const read = { enabled: true, circuit: {} };
  const problems: string[] = [];
  for (const config of configs) {
    const options = withoutUnset(config ?? {}) as ServerOptions;
    const circuit = withoutUnset(options.circuit);
    problems.push(...problemsIn(options, RULES));
    if (OBJECT[0](circuit)) {
      problems.push(...problemsIn(circuit, PLAIN_RULES));
      read.circuit = overlay(read.circuit, circuit as PlainCircuitOptions);
    }
    read.enabled = options.enabled ?? read.enabled;
  }
  // Nitro copies a variable into a key that runtime config has, so its problem can come up twice.
  rejectProblems([...new Set(problems)]);
  return read;
}

function withoutUnset(value: unknown): unknown {
  if (!OBJECT[0](value)) return value;
  return Object.fromEntries(Object.entries(value as object).filter(([, item]) => item !== UNSET));
}
