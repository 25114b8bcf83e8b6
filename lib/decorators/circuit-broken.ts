import 'reflect-metadata';
import { guardedCall } from '../call/guarded-call';
import { DURATION, FUNCTION, rejectProblems } from '../support/rules';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { REGISTRY } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { rejectLater } from '../support/reject-later';
import type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorator-types';
import { METHOD_CIRCUITS, MethodCircuits, type MethodSite } from './method-circuits';

type Method = (this: unknown, ...args: unknown[]) => unknown;

const RULES = { ...CIRCUIT_RULES, registry: REGISTRY, timeout: DURATION, fallback: FUNCTION };

/**
 * Puts a method that returns a promise behind a circuit: one for each concrete class, shared by its
 * instances and named `Class.method`.
 *
 * @throws CircuitOptionsError, when the class is defined, with every problem of `options`.
 */
export function CircuitBroken(options?: CircuitBrokenOptions): CircuitBrokenDecorator;
export function CircuitBroken(options: CircuitBrokenOptions = {}, ...extra: unknown[]): unknown {
  if (extra.length > 0) throw new TypeError('Write @CircuitBroken() with its parentheses');
  const store = { ...options }.registry ?? defaultRegistry;
  rejectProblems(layerProblems(options, RULES, store));
  const { name, timeout, fallback, registry: _, ...layer } = overlay(undefined, options);
  if (typeof name === 'string') layer.stateProvider?.serve(store, name);

  const guard = (method: unknown, site: MethodSite): Method => {
    if (typeof method !== 'function') {
      throw new TypeError(`@CircuitBroken() decorates methods, and ${String(site.key)} is not one`);
    }
    const circuits = new MethodCircuits(store, name, layer, site);
    const guarded = guardMethod(method as Method, circuits, { timeout, fallback });
    passFor(guarded, method);
    Reflect.defineMetadata(METHOD_CIRCUITS, circuits, guarded);
    return guarded;
  };

  return (
    target: object,
    key: string | symbol | DecoratorContext,
    descriptor?: PropertyDescriptor,
  ) => {
    if (typeof key !== 'object') {
      const site = { key, isStatic: typeof target === 'function', declaredOn: target };
      return Object.assign(descriptor ?? {}, { value: guard(descriptor?.value, site) });
    }
    const isMethod = key.kind === 'method';
    return guard(isMethod && target, { key: key.name ?? '', isStatic: isMethod && key.static });
  };
}

function guardMethod(
  method: Method,
  circuits: MethodCircuits,
  { timeout, fallback }: CircuitBrokenOptions,
): Method {
  return function (...args) {
    try {
      return guardedCall(
        circuits.resolve(this, args),
        circuits.caller,
        () => method.apply(this, args),
        {
          timeout,
          fallback: fallback && ((error) => fallback.call(this, error, ...args)),
          data: { args },
        },
      );
    } catch (error) {
      return rejectLater(error);
    }
  };
}

/** Nest keeps routes, guards and cron jobs as metadata on the function: lose it, and a guard is skipped. */
function passFor(replacement: Method, original: object): void {
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  Object.defineProperties(replacement, properties);
  for (const key of Reflect.getMetadataKeys(original) as unknown[]) {
    Reflect.defineMetadata(key, Reflect.getMetadata(key, original), replacement);
  }
}
