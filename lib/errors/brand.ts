import { isObject } from '../support/values';

/**
 * Makes `instanceof` hold for a class across the ESM and CommonJS builds, which each have their own
 * copy of it. Users' subclasses keep the ordinary check.
 */
export function brand(errorClass: { prototype: Error }, name: string): void {
  const mark = Symbol.for(`ofetch-breaker.${name}`);
  Object.defineProperties(errorClass.prototype, {
    [mark]: { value: true },
    name: { value: name, writable: true, configurable: true },
  });
  Object.defineProperty(errorClass, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      if (this === errorClass) return isObject(value) && mark in value;
      return Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}
