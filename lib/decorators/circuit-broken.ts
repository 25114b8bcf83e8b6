import 'reflect-metadata';
import { CallerLayer, overlay } from '../options/settings';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import { defaultRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import { checkOptions, DURATION, FUNCTION } from '../support/rules';
import type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorator-types';
import { guardClass, type Class } from './guard-class';
import { GUARDED, guardMethod } from './guard-method';

const OWN = { registry: REGISTRY, timeout: DURATION, idleTimeout: DURATION, fallback: FUNCTION };

/** A legacy decorator is given a key and a descriptor, and a standard one a context. */
type Place = [key?: string | symbol | DecoratorContext, descriptor?: PropertyDescriptor];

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
  const { registry = defaultRegistry, ...rest } = { ...options };
  checkOptions(options, { ...CIRCUIT_RULES, ...OWN }, providerProblems(options, registry));
  const { name, timeout, idleTimeout, fallback, ...circuit } = overlay(undefined, rest);
  if (typeof name === 'string') circuit.stateProvider?.serve(registry, name);
  const layer = new CallerLayer(circuit);
  const decoration = { registry, layer, name, timeout, idleTimeout, fallback };

  return (target: object, ...[key, descriptor]: Place) => {
    if (key !== undefined && typeof key !== 'object') {
      const site = { key, isStatic: typeof target === 'function', declaredOn: target };
      const value = guardMethod(descriptor?.value, site, decoration);
      // For the class's decorator, in case another decorator hides this one's function from it.
      Reflect.defineMetadata(GUARDED, true, target, key);
      return Object.assign(descriptor ?? {}, { value });
    }
    if (key && key.kind !== 'class') {
      const isMethod = key.kind === 'method';
      const site = { key: key.name, isStatic: isMethod && key.static };
      return guardMethod(isMethod && target, site, decoration);
    }
    guardClass(target as Class, decoration);
    return undefined;
  };
}
