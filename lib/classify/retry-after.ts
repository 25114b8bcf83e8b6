import { field, findCause, isObject } from '../errors/find-cause';
import { errorStatus } from './status-of';

/** The statuses that can ask for a break. 529 is what some APIs send when they are overloaded. */
const BUSY: unknown[] = [429, 503, 529];

const DECIMAL = /^\d+(?:\.\d+)?$/;
/** `Sun, 06 Nov 1994 08:49:37 GMT`, the form that `toUTCString` writes. */
const STANDARD = /^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), (\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT)$/;
/** `Sunday, 06-Nov-94 08:49:37 GMT`. */
const RFC_850 = /^(\w{3})(?:s|nes|rs|ur)?day, (\d\d)-(\w{3})-(\d\d) /;
/** `Sun Nov  6 08:49:37 1994`, which `Date.parse` would read as local time. */
const ASCTIME = /^(\w{3}) (\w{3}) ([ \d]\d) (\S+) (\d{4})$/;

/** The break in milliseconds that a response, or an error that carries one, asks for; else 0. */
export function askedBreak(responseOrError: unknown): number {
  const carrier = findCause(responseOrError, errorStatus);
  if (!carrier || !BUSY.includes(errorStatus(carrier))) return 0;
  const headers =
    field(carrier.response ?? carrier.$response ?? carrier.output, 'headers') ??
    carrier.responseHeaders ??
    carrier.headers;
  const ms = header(headers, 'retry-after-ms');
  if (DECIMAL.test(ms)) return Math.round(Number(ms));
  const value = header(headers, 'retry-after');
  if (!value) return 0;
  if (DECIMAL.test(value)) return Math.round(Number(value) * 1000);
  // Against the server's own clock, which may differ from ours.
  const wait = parseDate(value) - (parseDate(header(headers, 'date')) || Date.now());
  return wait > 0 ? wait : 0;
}

/** From `Headers` or a plain object. A header that is missing is empty. */
function header(headers: unknown, name: string): string {
  if (!isObject(headers)) return '';
  const value =
    typeof headers.get === 'function'
      ? (headers as unknown as Headers).get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  return [value].join();
}

/** `NaN` unless it is an HTTP date. `Date.parse` alone would also take `1.5`, `-1` and 31 February. */
function parseDate(text: string): number {
  const standard = ASCTIME.test(text)
    ? text.replace(ASCTIME, '$1, $3 $2 $5 $4 GMT').replace('  ', ' 0')
    : text.replace(RFC_850, `$1, $2 $3 ${/-[89]\d /.test(text) ? 19 : 20}$4 `);
  const date = STANDARD.exec(standard)?.[1];
  const time = Date.parse(date ?? '');
  return date && new Date(time).toUTCString().endsWith(date) ? time : NaN;
}
