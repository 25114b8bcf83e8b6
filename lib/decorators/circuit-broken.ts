import 'reflect-metadata';
import { CallerLayer } from '../options/caller-layer';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { REGISTRY } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { DURATION, FUNCTION, rejectProblems } from '../support/rules';
import type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorator-types';
import { guardClass, type Class } from './guard-class';
import { guardMethod, type Method } from './guard-method';
import { METHOD_CIRCUITS, MethodCircuits, type MethodSite } from './method-circuits';

const RULES = {
  ...CIRCUIT_RULES,
  registry: REGISTRY,
  timeout: DURATION,
  idleTimeout: DURATION,
  fallback: FUNCTION,
};

/**
 * Puts an async method or an async generator behind a circuit named `Class.method`. On a class, it puts
 * all its async methods behind one, named `Class`. Each concrete class has its own, shared by its instances.
 *
 * @throws CircuitOptionsError, when the class is defined, with every problem of `options`.
 */
export function CircuitBroken(options?: CircuitBrokenOptions): CircuitBrokenDecorator;
export function CircuitBroken(options: CircuitBrokenOptions = {}, ...extra: unknown[]): unknown {
  if (extra.length > 0 || typeof options === 'function') {
    throw new TypeError('Write @CircuitBroken() with its parentheses');
  }
  const store = { ...options }.registry ?? defaultRegistry;
  rejectProblems(layerProblems(options, RULES, store));
  const {
    name,
    timeout,
    idleTimeout,
    fallback,
    registry: _,
    ...layer
  } = overlay(undefined, options);
  if (typeof name === 'string') layer.stateProvider?.serve(store, name);
  const caller = new CallerLayer(layer);

  const guard = (method: unknown, site: MethodSite): Method => {
    if (typeof method !== 'function') {
      throw new TypeError(`@CircuitBroken() decorates methods, and ${String(site.key)} is not one`);
    }
    const circuits = new MethodCircuits(store, name, caller, site);
    return guardMethod(method as Method, circuits, { timeout, idleTimeout, fallback });
  };

  return (
    target: object,
    key?: string | symbol | DecoratorContext,
    descriptor?: PropertyDescriptor,
  ) => {
    if (key !== undefined && typeof key !== 'object') {
      const site = { key, isStatic: typeof target === 'function', declaredOn: target };
      const value = guard(descriptor?.value, site);
      // For the class's decorator, in case another decorator hides this one's function from it.
      Reflect.defineMetadata(METHOD_CIRCUITS, true, target, key);
      return Object.assign(descriptor ?? {}, { value });
    }
    if (key && key.kind !== 'class') {
      const isMethod = key.kind === 'method';
      return guard(isMethod && target, { key: key.name, isStatic: isMethod && key.static });
    }
    guardClass(target as Class, guard);
    return undefined;
  };
}
