import { findCause } from '../errors/find-cause';
import { field, isObject, type ErrorLike } from '../support/values';
import { errorStatus } from './status-of';

/** The statuses that can ask for a break. 529 is what some APIs send when they are overloaded. */
const BUSY: unknown[] = [429, 503, 529];
/** What rate limiters send in place of 429. On others, such as 409, `Retry-After` is about one request. */
const LIMITING = [400, 403, 418, 420];
const DECIMAL = /^\d+(?:\.\d+)?$/;
/** `Sun, 06 Nov 1994 08:49:37 GMT`, `Sunday, 06-Nov-94 08:49:37 GMT` or `Sun Nov  6 08:49:37 1994`. */
const HTTP_DATE =
  /^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:, (\d\d) \w{3} \d{4} \d\d:\d\d:\d\d GMT|(?:s|nes|rs|ur)?day, (\d\d)-\w{3}-\d\d \d\d:\d\d:\d\d GMT| \w{3} ([ \d]\d) \d\d:\d\d:\d\d \d{4})$/;

/** Whether the headers of a response, or of an error that carries one, show a rate limit. */
export function isRateLimit(carrier: ErrorLike, status: number): boolean {
  const isSpent = status === 403 && limit(carrier, 'remaining') === '0';
  return isSpent || (LIMITING.includes(status) && !!header(carrier, 'retry-after'));
}

/** The break in milliseconds that a failure with this status asks for; else 0. */
export function askedBreak(responseOrError: unknown, status: number | undefined): number {
  let wait = 0;
  const read = (link: ErrorLike): unknown => errorStatus(link) && (wait = waitIn(link)) >= 0;
  if (BUSY.includes(status)) findCause(responseOrError, read);
  return wait;
}

function waitIn(carrier: ErrorLike): number {
  const ms = header(carrier, 'retry-after-ms');
  if (DECIMAL.test(ms)) return Math.round(Number(ms));
  const after = header(carrier, 'retry-after');
  const value = after || (limit(carrier, 'remaining') === '0' ? limit(carrier, 'reset') : '');
  // Against the server's own clock, which may differ from ours. A reset may be in seconds since 1970.
  const now = parseDate(header(carrier, 'date')) || Date.now();
  const wait = DECIMAL.test(value)
    ? Math.round(Number(value) * 1000) - (!after && Number(value) > 1e9 ? now : 0)
    : parseDate(value) - now;
  return wait > 0 ? wait : 0;
}

function limit(carrier: ErrorLike, name: string): string {
  const prefixes = ['x-ratelimit-', 'x-rate-limit-', 'ratelimit-'];
  return prefixes.map((prefix) => header(carrier, prefix + name)).find(Boolean) ?? '';
}

/** From `Headers` or a plain object. A header that is missing is empty. */
export function header(carrier: ErrorLike, name: string): string {
  const response = carrier.response ?? carrier.$response ?? carrier.output;
  const headers = field(response, 'headers') ?? carrier.responseHeaders ?? carrier.headers;
  if (!isObject(headers)) return '';
  if (typeof headers.get === 'function') return [(headers as never as Headers).get(name)].join();
  return [Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1]].join();
}

/** `NaN` unless it is an HTTP date. `Date.parse` alone would also take `1.5`, `-1` and 31 February. */
function parseDate(text: string): number {
  const [, fixed, old, zoneless] = (HTTP_DATE.exec(text) ?? []) as (string | undefined)[];
  const date = new Date(zoneless ? `${text} GMT` : text);
  return date.getUTCDate() === Number(fixed ?? old ?? zoneless) ? date.getTime() : NaN;
}
