import { field, isObject } from '../errors/find-cause';
import { text } from './finding';
import type { ErrorMatcher } from './judgement';

/**
 * `true` if an entry of `ignoreErrors` takes an error. A class that extends another is plainly no
 * predicate. Any other function may be either, so it is tried as both, in a way that harms neither.
 */
export function matchesError(matcher: ErrorMatcher, error: unknown): unknown {
  const prototype = field(matcher, 'prototype');
  if (isObject(prototype)) {
    if (error instanceof matcher) return true;
    if (Object.getPrototypeOf(Object.getPrototypeOf(prototype) ?? prototype)) return false;
  } else if (matcher.name.startsWith('bound ')) {
    try {
      if (error instanceof matcher) return true;
    } catch {
      // What was bound is an arrow function or a method.
    }
  }
  try {
    // An old-style constructor writes to `this`. It never returns `true`.
    return Reflect.apply(matcher, {}, [error]);
  } catch (thrown) {
    if (/class constructor|call a class/i.test(text(field(thrown, 'message')))) return false;
    throw thrown;
  }
}
