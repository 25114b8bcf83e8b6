import { field, isObject, type ErrorLike } from '../support/values';
import type { Finding } from './finding';
import type { CircuitContext, Outcome } from './outcome';
import { endingOf, recognise } from './recognise';
import { errorStatus, responseStatus } from './status-of';

/** A key that marks a record, such as a job that failed last week. Its error is not this call's. */
const RECORD_KEY = /^(?!request|trace)(?:id|.*(?:_id|Id|_at|At))$/;

/** What an outcome is judged by: what was thrown, a response, or the error that a result carries. */
export function evidenceIn(outcome: Outcome): unknown {
  if (outcome.type === 'error') return outcome.error;
  const { result } = outcome;
  try {
    if (!isObject(result)) return undefined;
    if (Array.isArray(result)) return errorInPairs(result);
    return responseStatus(result) === undefined ? carriedError(result) : result;
  } catch {
    // Some results throw when asked for what they lack. They carry no error.
    return undefined;
  }
}

/** What an outcome is recognised as. A validator's error that is returned is about an answer. */
export function findingOf(outcome: Outcome, { signal }: CircuitContext): Finding {
  if (outcome.type === 'error') return recognise(outcome.error, signal);
  const evidence = evidenceIn(outcome);
  if (!evidence) return 'answer';
  const status = evidence === outcome.result && responseStatus(evidence);
  if (typeof status === 'number' && (status < 400 || status >= 600)) return status;
  // A response is no cancellation, even if the signal has aborted since.
  const finding = recognise(evidence, status ? undefined : signal, false);
  return endingOf(finding) === 'never-asked' ? 'answer' : finding;
}

/** In `{ error }`, an `Err` or a `Left`, GraphQL's `{ errors }`, or a failing `{ response }`. */
function carriedError(result: ErrorLike): unknown {
  if (!(result.error ?? result.errors ?? result.response ?? result._tag)) return undefined;
  const { response, error = result.left ?? result.failure } = result;
  const first = field(result.errors, '0');
  const isGraphQL = isObject(first) && (first.extensions ?? first.type ?? first.errorType);
  if (!error && !isGraphQL && (responseStatus(response) ?? 0) < 400) return undefined;
  if (Object.keys(result).some((key) => RECORD_KEY.test(key))) return undefined;
  const failing = [response, result].find((it) => isObject(it) && (errorStatus(it) ?? 0) >= 400);
  // An answer in part is an answer.
  if (!failing && Object.values(result.data ?? {}).some((it) => it !== null)) return undefined;
  return failing ?? (isObject(error) ? error : result);
}

/** In `[error, value]`, or a list of those as from ioredis's pipeline. Rows cost one look at the first. */
function errorInPairs(list: readonly unknown[]): unknown {
  const first = list[0];
  if (!Array.isArray(first)) return first instanceof Error ? first : undefined;
  if (first.length > 2 || (first[0] !== null && !(first[0] instanceof Error))) return undefined;
  const errors = list.map((pair) => field(pair, '0')).filter((it) => it instanceof Error);
  return errors.find((error) => endingOf(recognise(error, undefined, false)) !== 'answer');
}
