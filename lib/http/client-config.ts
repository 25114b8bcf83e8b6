import type { FetchOptions } from 'ofetch';
import { isObject } from '../errors/find-cause';
import { OBJECT, problemsIn, problemsWith, rejectProblems } from '../support/rules';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import { CircuitBreakerRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import { CircuitRouter } from './circuit-router';
import type { ClientOptions, HttpCircuitOptions, Transport } from './http-types';
import { OfetchRunner } from './ofetch-runner';
import { CLIENT_RULES, ownProblems } from './own-options';

/** A client's options, checked and sorted. Nothing changes them, so a child may share their parts. */
export interface ClientConfig {
  readonly registry: CircuitBreakerRegistry;
  readonly router: CircuitRouter;
  readonly transport: Transport | undefined;
  /** ofetch's options, and nothing of ours. */
  readonly defaults: FetchOptions;
  readonly runner: OfetchRunner;
}

/** These hold data. Other objects, such as a `dispatcher` or a `signal`, are shared on purpose. */
const COPIED = ['headers', 'query', 'params', 'body'];

/** `options` over a parent's config: key by key as in ofetch, and so again inside `circuit`. */
export function configure(options: ClientOptions, parent?: ClientConfig): ClientConfig {
  rejectProblems(problemsWith('options', options, OBJECT));
  const defaults = Object.assign({}, parent?.defaults) as Record<string, unknown>;
  const problems = ownProblems(options, CLIENT_RULES);
  for (const key of Object.keys(options)) {
    if (CLIENT_RULES.has(key)) continue;
    const value: unknown = options[key as keyof ClientOptions];
    defaults[key] = Array.isArray(value) || COPIED.includes(key) ? copy(value) : value;
  }

  const given = options.registry ?? parent?.registry;
  const registry = given && REGISTRY[0](given) ? given : new CircuitBreakerRegistry();
  let circuit = parent?.router.options;
  if (options.circuit !== undefined) {
    problems.push(...problemsIn(options.circuit, CIRCUIT_RULES));
    circuit = overlay(circuit, Object(options.circuit) as HttpCircuitOptions);
  }
  problems.push(...providerProblems(circuit, registry, circuit?.name));
  rejectProblems(problems);

  const transport = options.fetch ?? parent?.transport;
  const router = new CircuitRouter(registry, circuit, transport !== undefined);
  router.register((defaults as FetchOptions).baseURL);
  return { registry, router, transport, defaults, runner: new OfetchRunner(defaults) };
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
