import type { ModulesContainer } from '@nestjs/core';
import { methodsOf } from '../decorators/guard-class';
import { GUARDED, type Register } from '../decorators/guard-method';
import { isObject } from '../support/values';

/** Puts the circuit of each `@CircuitBroken()` method in the app into its registry, before any call. */
export function registerMethods(modules: ModulesContainer): void {
  for (const type of classesIn(modules)) {
    if (typeof type !== 'function') continue;
    registerOn(type);
    if (isObject(type.prototype)) registerOn(type.prototype);
  }
}

/** A request-scoped provider has a class and no instance yet; a factory's has an instance and no class. */
function classesIn(modules: ModulesContainer): Set<unknown> {
  const classes = new Set<unknown>();
  for (const { providers, controllers, injectables, middlewares } of modules.values()) {
    for (const wrappers of [providers, controllers, injectables, middlewares]) {
      for (const wrapper of wrappers.values()) {
        classes.add(wrapper.metatype).add(classOf(wrapper.instance));
      }
    }
  }
  return classes;
}

/** Reads no property of the instance, which may be a proxy that works only inside a request. */
function classOf(instance: unknown): unknown {
  return isObject(instance) ? Reflect.getPrototypeOf(instance)?.constructor : instance;
}

function registerOn(owner: object): void {
  for (const { method } of methodsOf(owner)) {
    (Reflect.getMetadata(GUARDED, method) as Register | undefined)?.(owner);
  }
}
