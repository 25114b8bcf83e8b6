import type { FetchOptions } from 'ofetch';
import { isObject } from '../errors/find-cause';
import { CallerLayer, NO_LAYER } from '../options/caller-layer';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import { CircuitBreakerRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import { OBJECT, problemsIn, problemsWith, rejectProblems } from '../support/rules';
import type { CallOptions, ClientOptions, HttpCircuitOptions, Transport } from './http-types';
import { CALL_CIRCUIT_RULES, isOurs, ownProblems } from './own-options';

/** Our own options for one call: the client's, and those of the call over them. */
export interface CallSettings {
  readonly layer: CallerLayer;
  readonly name: HttpCircuitOptions['name'];
  readonly hasOwnTransport: boolean;
  readonly idleTimeout: number | undefined;
  readonly isBypassed?: boolean;
  readonly fallback?: CallOptions['fallback'];
}

/** A client's options, checked and sorted. Nothing changes them, so a child may share their parts. */
export interface ClientConfig extends CallSettings {
  readonly registry: CircuitBreakerRegistry;
  readonly transport: Transport | undefined;
  readonly refusal: ClientOptions['refusal'];
  /** ofetch's options, and nothing of ours. */
  readonly defaults: FetchOptions;
}

/** These hold data. Other objects, such as a `dispatcher` or a `signal`, are shared on purpose. */
const COPIED = ['headers', 'query', 'params', 'body'];

/** `options` over a parent's config: key by key as in ofetch, and so again inside `circuit`. */
export function configure(options: ClientOptions, parent?: ClientConfig): ClientConfig {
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
  for (const key of Object.keys(options)) {
    const value: unknown = options[key as keyof ClientOptions];
    if (isOurs(key)) continue;
    defaults[key] = Array.isArray(value) || COPIED.includes(key) ? copy(value) : value;
  }
  const transport = options.fetch ?? parent?.transport;
  return {
    layer,
    name,
    hasOwnTransport: transport !== undefined,
    idleTimeout: options.idleTimeout ?? parent?.idleTimeout,
    registry,
    transport,
    refusal: options.refusal ?? parent?.refusal,
    defaults,
  };
}

/** Parts a call's options into ours, over the client's, and ofetch's. */
export function splitOptions(
  client: CallSettings,
  options: CallOptions | undefined,
  method: 'fetch' | 'raw',
): { settings: CallSettings; options: FetchOptions | undefined } {
  if (!options || !Object.keys(options).some(isOurs)) return { settings: client, options };
  const { circuit, fallback, idleTimeout = client.idleTimeout, ...rest } = options;
  rejectProblems(ownProblems(options, method));
  if (circuit !== undefined && circuit !== false) {
    rejectProblems(problemsIn(circuit, CALL_CIRCUIT_RULES));
  }
  const settings = {
    layer: circuit ? client.layer.forCall(circuit) : client.layer,
    name: circuit === false ? undefined : (circuit?.name ?? client.name),
    hasOwnTransport: client.hasOwnTransport,
    idleTimeout,
    isBypassed: circuit === false,
    fallback,
  };
  return { settings, options: rest };
}

/** A deep copy of plain data and of headers. Instances of other classes are left as they are. */
function copy(value: unknown): unknown {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (value instanceof Headers) return new Headers(value);
  if (value instanceof URLSearchParams) return new URLSearchParams(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype && Object.getPrototypeOf(prototype)) return value;
  const clone = { ...value };
  for (const key of Object.keys(clone)) clone[key] = copy(clone[key]);
  return clone;
}
