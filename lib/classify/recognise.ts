import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { findCause } from '../errors/find-cause';
import { TimeoutError } from '../errors/timeout-error';
import { field, isObject, type ErrorLike } from '../support/values';
import { http, numbers, sql } from './families/protocols';
import { signatures, unsent, validators } from './families/signatures';
import { isNamedNo, namesTrouble, words } from './families/words';
import { ENDING, text, traitsOf, type Finding, type Traits } from './finding';
import type { CircuitContext, Ending, Outcome } from './outcome';
import { errorStatus, isTroubleStatus, responseStatus, statusIn } from './status-of';

/** Each is asked in turn about one link of a `cause` chain. */
const FAMILIES = [own, unsent, signatures, http, sql, numbers, validators, words];
/** The outermost error that is recognised decides, but these count at any depth. A later one goes first. */
const DEEP = ['never-asked', 'cancellation', 'deadline', 'local-fault', 'control-flow', 'refusal'];
const rank = (finding: Finding): number => DEEP.indexOf(finding as string);

/** In a class or a code. */
const TIMEOUT = /timed?_?out|deadline/i;
/** Only a message's opening words are read. After a colon or a quote may come what a user typed. */
const TIMEOUT_MESSAGE = /^[\w [\]]{0,50}?time(?:d )?out/i;
/** In a system call, a code or a message: the verb "connect", a lookup, or a TLS handshake. */
const UNREACHED =
  /(?:\b|_)(?:connect|cert|certificate|EPROTO)(?:\b|_)|^query|getaddrinfo|ENOTFOUND|EAI_|UNREACH|conn\w* ?(?:refused|timeout)|ERR_(?:TLS|SSL)|secure TLS|server selection|Proxy response/i;
/** A key that marks a record, such as a job that failed last week. Its error is not this call's. */
const RECORD_KEY = /^(?!request|trace)(?:id|.*(?:_id|Id|_at|At))$/;

/** What an error is recognised as: by default, trouble only if thrown. An abort's reason can be any value. */
export function recognise(error: unknown, signal?: AbortSignal, isThrown = true): Finding {
  const finding = searchChain(error, isThrown);
  if (!signal?.aborted || rank(finding) > rank('cancellation')) return finding;
  const reason = endingOf(searchChain(signal.reason, true));
  return reason === 'timeout' || reason === 'local-fault' ? reason : 'cancellation';
}

/** Whether the request never reached the dependency, whatever it asked. A reset in mid-call did. */
export function failedToConnect(error: unknown): boolean {
  if (statusIn(error)) return false;
  return !!findCause(error, (link) => {
    // Node tries each address of a host, and lists what became of them.
    const syscall = text(link.syscall ?? field(field(link.errors, '0'), 'syscall'));
    return UNREACHED.test(`${syscall} ${text(link.code)} ${text(link.message).slice(0, 120)}`);
  });
}

export function endingOf(finding: Finding): Ending {
  if (typeof finding === 'number') return isTroubleStatus(finding) ? 'trouble' : 'answer';
  if (finding === 'control-flow' || finding === 'invalid') return 'never-asked';
  return finding === 'deadline' ? 'timeout' : finding;
}

function searchChain(error: unknown, isThrown: boolean): Finding {
  let best: Finding | undefined;
  let timedOut = false as boolean;
  findCause(error, (link) => {
    const traits = traitsOf(link);
    let finding: Finding | undefined;
    FAMILIES.some((family) => (finding = family(link, traits)));
    if (!best || (finding && rank(finding) > rank(best))) best = finding;
    const mayBeTimeout = !finding || finding === 'trouble' || finding === 'cancellation';
    timedOut ||= mayBeTimeout ? speaksOfTimeout(link, traits) : finding === 'timeout';
  });
  // Names are weak signs, so they count only where nothing else does. Plain data may speak of any timeout.
  const isTrouble = (link: ErrorLike): unknown => (timedOut && link.stack) || namesTrouble(link);
  const mayBeAnswer = !best && (!isThrown || findCause(error, isNamedNo));
  best ??= mayBeAnswer && !findCause(error, isTrouble) ? 'answer' : 'trouble';
  // Signs of a timeout are loose, so they only tell how a call was cut off, and overrule no answer.
  return timedOut && (best === 'cancellation' || endingOf(best) === 'trouble') ? 'timeout' : best;
}

function own(link: ErrorLike): Finding | undefined {
  if (BrokenCircuitError.of(link)) return 'refusal';
  const marked = link[ENDING] as Ending | undefined;
  return marked ?? (link instanceof TimeoutError ? 'deadline' : undefined);
}

function speaksOfTimeout(link: ErrorLike, { kind, code, message }: Traits): boolean {
  // The AWS SDK names even a reset connection `TimeoutError`.
  if (link.syscall) return TIMEOUT.test(code);
  // axios and gaxios report any abort alike, and leave its reason on the request.
  const reason = text(field(field(field(link.config, 'signal'), 'reason'), 'name'));
  return TIMEOUT.test(`${kind} ${code} ${reason}`) || TIMEOUT_MESSAGE.test(message);
}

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
export function findingOf(outcome: Outcome, context: CircuitContext): Finding {
  if (outcome.type === 'error') return recognise(outcome.error, context.signal);
  const evidence = evidenceIn(outcome);
  if (!evidence) return 'answer';
  const status = evidence === outcome.result && responseStatus(evidence);
  if (typeof status === 'number' && (status < 400 || status >= 600)) return status;
  // A response is no cancellation, even if the signal has aborted since.
  const finding = recognise(evidence, status ? undefined : context.signal, false);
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
