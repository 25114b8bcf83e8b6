// What codes, and the names of classes, say in words. Each pattern reads what `spell` writes.
import { field, isObject, type ErrorLike } from '../../support/values';
import { className, text, traitsOf, type Family } from '../finding';

/** The dependency understood the request, and declined it. */
const NO =
  /\b(?:not ?(?:found|allowed|auth\w+|permitted|supported|implemented|acceptable|enough|verified|confirmed|activ\w+|eligible|owner|exists?|valid|in)|no (?:such|access|permission|result|rows?|data)|empty result|invalid|bad|wrong|incorrect|illegal|malformed|missing|require[ds]|already|exists|duplicate|unique|constraint|conflict|in use|taken|un(?:auth\w+|processable|supported|implemented|verified)|forbidden|denied|expired|revoked|suspended|banned|account (?:locked|blocked)|gone$|(?:input|auth\w+tion) error|disabled|declined|insufficient|mismatch|validation|graphql parse|syntax error|unknown (?:table|column|field|user)|precondition|too (?:small|long|large|short|big)|weak|out of (?:range|stock)|optimistic lock|^aborted$)\b/;

/** A "no" that is about these is not about the request: `BAD_GATEWAY`, `CERT_HAS_EXPIRED`. */
const MACHINERY =
  /\b(?:host(?:s|name)?|servers?|gateway|upstream|dns|network|connection|socket|redirect|cert\w*|ca|crl|purpose|tls|o?ssl|hpe|http 2|response|json|bad data|module|config\w*|database|memory|disk|insufficient (?:storage|quota)|resources|capacity|broker|replicas|api key|security|internal|timeout|unavailable)\b|^und err|^err (?:http|stream|crypto|buffer|string|invalid (?:arg|ur[il]|state|protocol)|missing args|out of)/;

/** AWS's bare `LimitExceededException` is one. A limit on a size or a balance is not. */
const RATE_LIMIT =
  /rate ?limit|throttl(?:ed|ing)|too many requests|resource exhausted|(?:throughput|(?:request|bandwidth) limit) exceeded|^limit exceeded exception|prior request/;

/** Strict, because it makes a failure of a result: `SEAT_UNAVAILABLE` is none. */
const TROUBLE =
  /\b(?:e(?:conn[ar]\w+|timedout|pipe|hostunreach|netunreach|notfound|ai again)|(?:und )?err (?:socket|network)|(?:internal|server|service|upstream|database|backend|network|connection|socket|gateway|fetch|temporarily) (?:is |request )?(?:error|exception|fail\w+|unavailable|busy|time(?:d ?)?out|refused|reset|closed|terminated|lost|hang up|selection)|bad gateway|overloaded|max retries|deadline exceeded)\b|^(?:internal|unavailable|(?:request )?time(?:d ?)?out|failed to fetch|load failed|unable to fetch|stream isn t writeable|the client is)(?: error)?$/;

/** A message's first words, and the class that it may name before them. Later may come what a user typed. */
const OPENING = /^(?:(\w*Error): )?([\w']+(?: [\w']+){0,2})/;

/** Codes in any case, with any separator or prefix. A list of errors is an answer if all of them are. */
export const words: Family = (error) => {
  const listed = listedIn(error);
  if (saysNo(error) || (listed.length && listed.every(saysNo))) return 'answer';
  return [error, ...listed].some((it) => RATE_LIMIT.test(spell(codeOf(it)))) ? 429 : undefined;
};

/** `UserNotFoundError`, but not the platform's `NotFoundError`, nor a validator's that says no more. */
export function isNamedNo(error: ErrorLike): boolean {
  const name = /^(\w*?)(?:Validation)?(?:Error|Exception)$/.exec(traitsOf(error).kind)?.[1];
  return isNo(name) && className(error) !== 'DOMException';
}

/** Whether an error's code, class or opening words name a dependency that is unwell. */
export function namesTrouble(error: ErrorLike): boolean {
  const { kind, message } = traitsOf(error);
  const opening = OPENING.exec(message || text(error.error))?.slice(1) ?? [];
  const said = [kind, ...opening, codeOf(error), ...listedIn(error).map(codeOf)].map(spell);
  return said.some((it) => TROUBLE.test(it) || RATE_LIMIT.test(it));
}

function saysNo(error: unknown): boolean {
  const code = codeOf(error);
  // Node's own errors print their code in brackets.
  return isNo(code) && !(code.startsWith('ERR_') && String(error).includes(`[${code}]`));
}

function isNo(code = ''): boolean {
  // A namespace may be any word, as in `database/permission-denied`.
  return NO.test(spell(code)) && !MACHINERY.test(spell(code.replace(/^\w+\//, '')));
}

/** Where GraphQL's clients keep the errors of a response. */
function listedIn(error: ErrorLike): unknown[] {
  const list = error.graphQLErrors ?? error.errors ?? field(error.response, 'errors');
  return Array.isArray(list) ? list : [];
}

/** The most telling code. Text with a space in it is a message, and AWS's code is its error's name. */
function codeOf(error: unknown): string {
  if (!isObject(error)) return '';
  const { extensions, data, originalError } = error as Partial<Record<string, ErrorLike | null>>;
  const codes = [extensions?.code, data?.error, data?.code, error.$metadata && error.name];
  codes.push(error.code, error.errorCode, error.error, error.type, originalError?.type);
  codes.push(error.errorType, error.kind, error.reason, error._tag);
  return text(codes.find((it) => typeof it === 'string' && /^[a-z]\S{1,99}$/i.test(it)));
}

/** `auth/userNotFound` as `auth user not found`. */
function spell(name?: string): string {
  const parts = name && name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g);
  return parts ? parts.join(' ').toLowerCase() : '';
}
