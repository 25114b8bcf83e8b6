import type { FetchOptions } from 'ofetch';
import { TRAITS } from '../call/call-options';
import { CallerLayer, NO_LAYER } from '../options/caller-layer';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES, providerProblems, without } from '../options/validate';
import type { CallTraits } from '../parts/trait-source';
import { CircuitBreakerRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import { ANYTHING, DURATION_OR_ZERO, FUNCTION, OBJECT, oneOf, problemsIn } from '../support/rules';
import { problemsWith, rejectProblems, type Rule } from '../support/rules';
import { isPlainObject } from '../support/values';
import type { CallOptions, ClientOptions, HttpCircuitOptions, Transport } from './http-types';
import { handOver } from './native-fetch';

/** A client's options, checked and sorted, or those of one call over them. Nothing changes them. */
export interface Config extends Pick<ClientOptions & CallOptions, Passed> {
  readonly registry: CircuitBreakerRegistry;
  readonly layer: CallerLayer;
  readonly name: HttpCircuitOptions['name'];
  /** Gives a request to `fetch`, or else to the global one. */
  readonly send: Transport;
  /** ofetch's options, and nothing of ours. */
  readonly defaults: FetchOptions;
  readonly isBypassed?: boolean;
}
type Passed = 'fetch' | 'refusal' | 'idleTimeout' | 'traits' | 'fallback';

const PLACES = {
  client: 'on the client',
  fetch: 'on a call of fetch()',
  raw: 'on a call of raw()',
  circuit: 'inside circuit',
};
type Place = keyof typeof PLACES;

/** Our keys, each with its rule and its place if it has only one. Any other goes on to `fetch`, as in ofetch. */
const OWN = new Map<string, readonly [rule: Rule, only?: Place]>([
  ...Object.keys(CIRCUIT_RULES).map((key) => [key, [ANYTHING, 'circuit']] as const),
  ['circuit', [ANYTHING]],
  ['traits', [TRAITS]],
  ['idleTimeout', [DURATION_OR_ZERO]],
  ['fallback', [FUNCTION, 'fetch']],
  ['registry', [REGISTRY, 'client']],
  ['fetch', [FUNCTION, 'client']],
  ['refusal', [oneOf('throw', 'response'), 'client']],
]);

const OF_THE_CIRCUIT = [
  'samplingDuration',
  'samplingSize',
  'manualControl',
  'stateProvider',
  'clock',
];
const CALL_CIRCUIT_RULES = without(OF_THE_CIRCUIT, 'of a single call: give it to the client');

/** These hold data. Other objects, such as a `dispatcher` or a `signal`, are shared on purpose. */
const COPIED = ['headers', 'query', 'params', 'body'];

/** `options` over a parent's config: key by key as in ofetch, and so again inside `circuit`. */
export function configure(options: ClientOptions, parent?: Config): Config {
  rejectProblems(problemsWith('options', options, OBJECT));
  const problems = ownProblems(options, 'client');
  const given = options.registry ?? parent?.registry;
  const registry = given && REGISTRY[0](given) ? given : new CircuitBreakerRegistry();
  let layer = parent?.layer ?? NO_LAYER;
  if (options.circuit !== undefined) {
    problems.push(...problemsIn(options.circuit, CIRCUIT_RULES));
    layer = new CallerLayer(overlay(layer.options, Object(options.circuit) as HttpCircuitOptions));
  }
  const { name } = layer.options as HttpCircuitOptions;
  rejectProblems(problems.concat(providerProblems(layer.options, registry, name)));

  const defaults = Object.assign({}, parent?.defaults) as Record<string, unknown>;
  for (const [key, value] of Object.entries(options) as [string, unknown][]) {
    if (!OWN.has(key))
      defaults[key] = Array.isArray(value) || COPIED.includes(key) ? copy(value) : value;
  }
  const { fetch = parent?.fetch, refusal = parent?.refusal } = options;
  const { idleTimeout = parent?.idleTimeout } = options;
  const traits = mergeTraits(parent?.traits, options.traits);
  const send: Transport = (target, init) => {
    const transport = fetch ?? globalThis.fetch;
    return handOver({ target, transport, registry }, init, transport);
  };
  return { registry, layer, name, send, defaults, fetch, refusal, idleTimeout, traits };
}

/** Parts a call's options into ours, over the client's, and ofetch's. */
export function configureCall(
  client: Config,
  given: CallOptions | undefined,
  method: 'fetch' | 'raw',
): { config: Config; options: FetchOptions | undefined } {
  const isPlain = !given || !Object.keys(given).some((key) => OWN.has(key));
  if (isPlain) return { config: client, options: given };
  const { circuit, traits, fallback, idleTimeout = client.idleTimeout, ...options } = given;
  const isBypassed = circuit === false;
  rejectProblems(ownProblems(given, method));
  if (circuit !== undefined && !isBypassed) rejectProblems(problemsIn(circuit, CALL_CIRCUIT_RULES));
  const layer = circuit
    ? new CallerLayer(overlay(client.layer.options, circuit), client.layer)
    : client.layer;
  const name = isBypassed ? undefined : (circuit?.name ?? client.name);
  const own = {
    layer,
    name,
    idleTimeout,
    traits: mergeTraits(client.traits, traits),
    fallback,
    isBypassed,
  };
  return { config: { ...client, ...own }, options };
}

/** The limit on their number holds for the two together. */
function mergeTraits(below?: CallTraits, above?: CallTraits): CallTraits | undefined {
  const traits = above ? overlay(below, above) : below;
  if (below && above) rejectProblems(problemsWith('traits', traits, TRAITS));
  return traits;
}

function ownProblems(options: object, place: Place): string[] {
  const problems: string[] = [];
  for (const key in options) {
    const value: unknown = options[key as keyof object];
    const [rule, only = place] = OWN.get(key) ?? [];
    if (!rule || value === undefined) continue;
    if (only === place) problems.push(...problemsWith(key, value, rule));
    else problems.push(`${key} belongs ${PLACES[only]}`);
  }
  return problems;
}

/** A deep copy of plain data and of headers. Instances of other classes are left as they are. */
function copy(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Headers) return new Headers(value);
  if (value instanceof URLSearchParams) return new URLSearchParams(value);
  if (!isPlainObject(value)) return value;
  const clone = { ...value };
  for (const key of Object.keys(clone)) clone[key] = copy(clone[key]);
  return clone;
}
