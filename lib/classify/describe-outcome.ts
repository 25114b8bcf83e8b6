import { findCause } from '../errors/find-cause';
import { isObject, type ErrorLike } from '../support/values';
import type { JudgedCall } from './failure-classifier';
import { className, text } from './finding';
import type { Outcome } from './outcome';
import { evidenceIn } from './recognise';
import { responseStatus, statusIn } from './status-of';

/** The longest description. */
export const MAX_DESCRIPTION = 200;

/** A `name` can be set to anything, so it is kept only if it reads like that of an error class. */
const ERROR_NAME = /^[A-Z$]\w{0,60}(?:Error|Exception)$/;
/** Shorter names are a minifier's. */
const CLASS_NAME = /^[A-Z]\w{2,60}$/;
/** `ECONNRESET`, `E_DB`, a SQLSTATE, `PGRST000`, or a small number. */
const CODE = /^(?:[A-Z]{2,20}|[A-Z]\d?[A-Z]{0,19}_[A-Z\d_]{1,50}|[A-Z\d]{5}|[1-9]\d{0,3})$/;

/** One short line about a failure: the caller's own `describeFailure`, else its class, code and status. */
export function describeFailure(outcome: Outcome, call: JudgedCall, isUnanswered: boolean): string {
  const { describeFailure: describe } = call.settings.named;
  const given = describe && call.guard(() => describe(outcome));
  if (typeof given !== 'string') return isUnanswered ? 'No answer' : describeOutcome(outcome);
  // Joined anew, because a slice would keep the whole of a long message alive.
  const line = Array.from(given.slice(0, MAX_DESCRIPTION)).join('');
  return line.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}

/** A failure's class, code and status. It has no message, because that may hold anyone's data. */
export function describeOutcome(outcome: Outcome): string {
  try {
    const evidence = evidenceIn(outcome);
    const status = statusIn(evidence);
    if (outcome.type === 'result' && !evidence) return 'A result judged a failure';
    if (!isObject(evidence)) return `Thrown ${typeof evidence}`;
    if (responseStatus(evidence) && !evidence.stack) return `HTTP ${responseStatus(evidence)}`;
    const coded = findCause(evidence, (link) => link.code !== status && codeOf(link));
    const parts = [nameOf(evidence), coded && codeOf(coded), status && `HTTP ${status}`];
    return parts.filter(Boolean).join(' ');
  } catch {
    return 'An unreadable error';
  }
}

function nameOf(error: ErrorLike): string {
  const name = text(error.name);
  return ERROR_NAME.test(name) ? name : (CLASS_NAME.exec(className(error))?.[0] ?? 'Error');
}

function codeOf({ code, name }: ErrorLike): string {
  // The number of a `TimeoutError` only repeats its name.
  return CODE.test(text(code)) && !(name === 'TimeoutError' && code === 23) ? text(code) : '';
}
