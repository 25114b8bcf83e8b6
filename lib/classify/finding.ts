import type { ErrorLike } from '../errors/find-cause';
import type { Ending } from './judgement';

/**
 * What an outcome is recognised as: an ending, an HTTP status, or one of three special cases.
 *
 * - `control-flow`: a framework's way to leave a function. It must reach the framework.
 * - `invalid`: a validator's error. Unlike a malformed request, it yields to an error that wraps it.
 * - `deadline`: this library's own `TimeoutError`.
 */
export type Finding = Ending | number | 'control-flow' | 'invalid' | 'deadline';

/** What most families know an error by. `kind` is its `name` or, where that is only `Error`, its class. */
export type Traits = Readonly<Record<'kind' | 'code' | 'message', string>>;

/** Recognises the errors of some related libraries by shape. It sees one link of a `cause` chain. */
export type Family = (error: ErrorLike, traits: Traits) => Finding | undefined;

export function traitsOf(error: ErrorLike): Traits {
  const kind = text(error.name === 'Error' ? className(error) : error.name);
  return { kind, code: text(error.code), message: text(error.message) };
}

export function className({ constructor }: ErrorLike): string {
  return typeof constructor === 'function' ? constructor.name : '';
}

/** A string or a number as a string, and any other value as an empty one. */
export function text(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? `${value}` : '';
}
