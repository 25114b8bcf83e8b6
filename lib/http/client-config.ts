import type { FetchOptions } from 'ofetch';
import { TRAITS } from '../call/call-options';
import { CallerLayer, NO_LAYER, overlay } from '../options/settings';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import type { CallTraits } from '../parts/trait-source';
import { CircuitBreakerRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import { ANYTHING, check, checkOptions, DURATION_OR_ZERO, FUNCTION } from '../support/rules';
import { leftOut, OBJECT, oneOf, problemsIn, problemsWith, rejectProblems } from '../support/rules';
import type { Rule } from '../support/rules';
import { isPlainObject } from '../support/values';
import type { CallOptions, ClientOptions, HttpCircuitOptions, Transport } from './http-types';
import { handOver } from './native-fetch';
import type { Init } from './request-parts';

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

type Place = 'on the client' | 'on a call of fetch()' | 'on a call of raw()' | 'inside circuit';

/** Our keys, each with its rule and its place if it has only one. Any other goes on to `fetch`, as in ofetch. */
const OWN = new Map<string, readonly [rule: Rule, only?: Place]>([
  ...Object.keys(CIRCUIT_RULES).map((key) => [key, [ANYTHING, 'inside circuit']] as const),
  ['circuit', [ANYTHING]],
  ['traits', [TRAITS]],
  ['idleTimeout', [DURATION_OR_ZERO]],
  ['fallback', [FUNCTION, 'on a call of fetch()']],
  ['registry', [REGISTRY, 'on the client']],
  ['fetch', [FUNCTION, 'on the client']],
  ['refusal', [oneOf('throw', 'response'), 'on the client']],
]);

const FOR_THE_CLIENT = leftOut(
  ['samplingDuration', 'samplingSize', 'manualControl', 'stateProvider', 'clock'],
  'of a single call: give it to the client',
);
const CALL_CIRCUIT_RULES = { ...CIRCUIT_RULES, ...FOR_THE_CLIENT };
/** These hold data. Other objects, such as a `dispatcher` or a `signal`, are shared on purpose. */
const COPIED = ['headers', 'query', 'params', 'body'];

/** `options` over a parent's config: key by key as in ofetch, and so again inside `circuit`. */
export function configure(options: ClientOptions, parent?: Config): Config {
  check('options', options, OBJECT);
  const problems = ownProblems(options, 'on the client');
  const given = options.registry ?? parent?.registry;
  const registry = given && REGISTRY[0](given) ? given : new CircuitBreakerRegistry();
  let layer = parent?.layer ?? NO_LAYER;
  if (options.circuit !== undefined) {
    problems.push(...problemsIn(options.circuit, CIRCUIT_RULES));
    layer = new CallerLayer(overlay(layer.options, Object(options.circuit) as HttpCircuitOptions));
  }
  const { name } = layer.options as HttpCircuitOptions;
  rejectProblems(problems.concat(providerProblems(layer.options, registry)));

  const defaults = Object.assign({}, parent?.defaults) as Record<string, unknown>;
  for (const [key, value] of Object.entries(options) as [string, unknown][]) {
    const isData = Array.isArray(value) || COPIED.includes(key);
    if (!OWN.has(key)) defaults[key] = isData ? copy(value) : value;
  }
  const { fetch = parent?.fetch, refusal = parent?.refusal } = options;
  const { idleTimeout = parent?.idleTimeout } = options;
  const traits = mergeTraits(parent?.traits, options.traits);
  const send: Transport = (target, init) => {
    const transport = fetch ?? globalThis.fetch;
    return handOver({ target, transport, registry }, transport, init);
  };
  return { registry, layer, name, send, defaults, fetch, refusal, idleTimeout, traits };
}

/** Parts a call's options into ours, over the client's, and ofetch's. */
export function configureCall(client: Config, given: Init, isRaw: boolean): [Config, Init] {
  if (!given || !Object.keys(given).some((key) => OWN.has(key))) return [client, given];
  const { circuit, traits, fallback, idleTimeout, ...options } = given as CallOptions;
  const isBypassed = circuit === false;
  rejectProblems(ownProblems(given, `on a call of ${isRaw ? 'raw' : 'fetch'}()`));
  if (circuit !== undefined && !isBypassed) checkOptions(circuit, CALL_CIRCUIT_RULES);
  const config = { fallback, isBypassed, ...client, traits: mergeTraits(client.traits, traits) };
  config.idleTimeout = idleTimeout ?? client.idleTimeout;
  config.name = isBypassed ? undefined : (circuit?.name ?? client.name);
  if (circuit) config.layer = new CallerLayer(overlay(client.layer.options, circuit), client.layer);
  return [config, options];
}

/** The limit on their number holds for the two together. */
function mergeTraits(below?: CallTraits, above?: CallTraits): CallTraits | undefined {
  const traits = above ? overlay(below, above) : below;
  if (below && above) check('traits', traits, TRAITS);
  return traits;
}

export function ownProblems(options: object, place: Place): string[] {
  const problems: string[] = [];
  for (const key in options) {
    const value: unknown = options[key as keyof object];
    const [rule, only = place] = OWN.get(key) ?? [];
    if (!rule || value === undefined) continue;
    if (only === place) problems.push(...problemsWith(key, value, rule));
    else problems.push(`${key} belongs ${only}`);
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
