import { field, isObject, isPlainObject, unlessThrown } from '../support/values';
import { text } from './finding';

/** An error class, or a test of what was thrown. */
export type ErrorMatcher =
  (abstract new (...args: never[]) => unknown) | ((error: unknown) => boolean);

/**
 * `true` if an entry of `ignoreErrors` takes an error. A class that extends another is plainly no
 * predicate. Any other function may be either, so it is tried as both, in a way that harms neither.
 */
export function matchesError(matcher: ErrorMatcher, error: unknown): unknown {
  const prototype = field(matcher, 'prototype');
  // With no prototype it may be a bound class. An arrow function or a method throws.
  const isInstance = (): boolean => error instanceof matcher;
  if (prototype ? isInstance() : unlessThrown(isInstance)) return true;
  if (isObject(prototype) && !isPlainObject(prototype)) return false;
  try {
    // An old-style constructor writes to `this`. It never returns `true`.
    return Reflect.apply(matcher, {}, [error]);
  } catch (thrown) {
    if (/class constructor|call a class/i.test(text(field(thrown, 'message')))) return false;
    throw thrown;
  }
}
