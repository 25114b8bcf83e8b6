import type { ErrorLike } from '../support/values';
import type { Ending } from './outcome';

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

/** Registered, so that the ESM and CommonJS builds read each other's marks. */
export const ENDING = Symbol.for('ofetch-breaker.ending');

/** Notes what only the code that met an error can know of it, for every circuit that it passes through. */
export function markEnding<E extends object>(error: E, ending: 'never-asked' | 'local-fault'): E {
  Reflect.defineProperty(error, ENDING, { value: ending });
  return error;
}

/** The error for a mistake of the program's, which opens no circuit and which no fallback hides. */
export function misuse(message: string): Error {
  return markEnding(new TypeError(message), 'never-asked');
}

/** The error of a call that its caller has left. `cause` may show that to be a timeout. */
export function abortError(cause?: unknown): Error {
  return Object.assign(new Error('The request was aborted', { cause }), { name: 'AbortError' });
}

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
