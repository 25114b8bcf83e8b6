import { findCause, isObject, type ErrorLike } from '../errors/find-cause';
import { className, text } from './finding';
import type { Outcome } from './outcome';
import { errorStatus, responseStatus } from './status-of';

/** The longest description. */
export const MAX_DESCRIPTION = 200;

/** A `name` can be set to anything, so it is kept only if it reads like that of an error class. */
const ERROR_NAME = /^[A-Z$]\w{0,60}(?:Error|Exception)$/;
/** Shorter names are a minifier's. */
const CLASS_NAME = /^[A-Z]\w{2,60}$/;
/** `ECONNRESET`, `ERR_HTTP2_ERROR`, a SQLSTATE, or a small number. */
const CODE = /^(?:[A-Z]{2,20}(?:_[A-Z\d_]{1,50})?|[A-Z\d]{5}|[1-9]\d{0,3})$/;

/** A failure's class, code and status. It has no message, because that may hold anyone's data. */
export function describeOutcome(outcome: Outcome): string {
  try {
    if (outcome.type === 'error') return describeError(outcome.error);
    const status = responseStatus(outcome.result);
    return status === undefined ? 'A result judged a failure' : `HTTP ${status}`;
  } catch {
    return 'An unreadable error';
  }
}

function describeError(error: unknown): string {
  if (!isObject(error)) return `Thrown ${typeof error}`;
  let code: string | undefined;
  let status: number | undefined;
  findCause(error, (link) => {
    status ??= errorStatus(link);
    code ??= link.code === status ? undefined : codeOf(link);
  });
  return nameOf(error) + (code ? ` ${code}` : '') + (status ? ` HTTP ${status}` : '');
}

function nameOf(error: ErrorLike): string {
  const name = text(error.name);
  if (ERROR_NAME.test(name)) return name;
  const own = className(error);
  return CLASS_NAME.test(own) ? own : 'Error';
}

function codeOf({ code, name }: ErrorLike): string | undefined {
  // The number of a `TimeoutError` only repeats its name.
  const shown = typeof code === 'number' && name !== 'TimeoutError' ? `${code}` : text(code);
  return shown && CODE.test(shown) ? shown : undefined;
}
