import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { field, findCause, type ErrorLike } from '../errors/find-cause';
import { TimeoutError } from '../errors/timeout-error';
import { controlFlow } from './families/control-flow';
import { grpc } from './families/grpc';
import { http } from './families/http';
import { mongodb } from './families/mongodb';
import { orms } from './families/orms';
import { redis } from './families/redis';
import { sql } from './families/sql';
import { transport } from './families/transport';
import { validators } from './families/validators';
import { text, traitsOf, type Finding, type Traits } from './finding';
import type { Ending } from './judgement';
import { markedEnding } from './marked-ending';
import { errorStatus, isTroubleStatus } from './status-of';

/**
 * The outermost error that is recognised decides, since its thrower knew most. These are the
 * exceptions: they count at any depth, and a later one goes before an earlier one.
 */
const AT_ANY_DEPTH: unknown[] = [
  'never-asked',
  'cancellation',
  'deadline',
  'local-fault',
  'control-flow',
  'refusal',
];

/** In a class or a code. */
const TIMEOUT = /timed?_?out|deadline/i;
/** Only a message's opening words are read. After a colon or a quote may come what a user typed. */
const TIMEOUT_MESSAGE = /^[\w [\]]{0,50}?time(?:d )?out/i;
const CONNECTING = /connect|server selection/i;
/** In a system call, a code or a message: the verb "connect", a lookup, or a TLS handshake. */
const UNREACHED =
  /(?:\b|_)(?:connect|cert|certificate|EPROTO)(?:\b|_)|^query|getaddrinfo|ENOTFOUND|EAI_|UNREACH|conn\w* ?(?:refused|timeout)|ERR_(?:TLS|SSL)|secure TLS|server selection|Proxy response/i;

/** What a call that threw `error` is recognised as. An abort's reason can be any value, hence the signal. */
export function recognise(error: unknown, signal?: AbortSignal): Finding {
  const finding = searchChain(error);
  if (!signal?.aborted || rank(finding) > rank('cancellation')) return finding;
  const reason = endingOf(searchChain(signal.reason));
  return reason === 'timeout' || reason === 'local-fault' ? reason : 'cancellation';
}

/** Whether a timeout came before the request could go out, and so not of the caller's impatience. */
export function timedOutConnecting(error: unknown): boolean {
  return !!findCause(error, (link) => {
    const { code, message } = traitsOf(link);
    return link.syscall || CONNECTING.test(`${code} ${message.slice(0, 80)}`);
  });
}

/** Whether the request never reached the dependency, whatever it asked. A reset in mid-call did. */
export function failedToConnect(error: unknown): boolean {
  if (findCause(error, errorStatus)) return false;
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

function searchChain(error: unknown): Finding {
  let best: Finding | undefined;
  let timedOut = false as boolean;
  findCause(error, (link) => {
    const traits = traitsOf(link);
    const finding = recogniseLink(link, traits);
    if (!best || (finding && rank(finding) > rank(best))) best = finding;
    const mayBeTimeout = !finding || finding === 'trouble' || finding === 'cancellation';
    timedOut ||= mayBeTimeout ? speaksOfTimeout(link, traits) : finding === 'timeout';
  });
  best ??= 'trouble';
  // Signs of a timeout are loose, so they only tell how a call was cut off, and overrule no answer.
  return timedOut && (best === 'cancellation' || endingOf(best) === 'trouble') ? 'timeout' : best;
}

function recogniseLink(link: ErrorLike, traits: Traits): Finding | undefined {
  if (BrokenCircuitError.of(link)) return 'refusal';
  return (
    markedEnding(link) ??
    (link instanceof TimeoutError ? 'deadline' : undefined) ??
    controlFlow(link, traits) ??
    transport(link, traits) ??
    http(link, traits) ??
    grpc(link, traits) ??
    sql(link, traits) ??
    orms(link, traits) ??
    mongodb(link, traits) ??
    redis(link, traits) ??
    validators(link, traits)
  );
}

function speaksOfTimeout(link: ErrorLike, { kind, code, message }: Traits): boolean {
  // The AWS SDK names even a reset connection `TimeoutError`.
  if (link.syscall) return TIMEOUT.test(code);
  // axios and gaxios report any abort alike, and leave its reason on the request.
  const reason = field(field(link.config, 'signal'), 'reason');
  return (
    TIMEOUT.test(kind) ||
    (!!code && TIMEOUT.test(code)) ||
    TIMEOUT_MESSAGE.test(message) ||
    field(reason, 'name') === 'TimeoutError'
  );
}

function rank(finding: Finding): number {
  return AT_ANY_DEPTH.indexOf(finding);
}
