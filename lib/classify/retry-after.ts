/** `Sun, 06 Nov 1994 08:49:37 GMT`, the form that `toUTCString` writes. */
const STANDARD = /^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun), (\d\d [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d GMT)$/;
/** `Sunday, 06-Nov-94 08:49:37 GMT`. */
const RFC_850 = /^(\w{3})(?:s|nes|rs|ur)?day, (\d\d)-(\w{3})-(\d\d) /;
/** `Sun Nov  6 08:49:37 1994`, which `Date.parse` would read as local time. */
const ASCTIME = /^(\w{3}) (\w{3}) ([ \d]\d) (\S+) (\d{4})$/;

/** The break in milliseconds that a 429 or 503 asks for; 0 for other responses and malformed values. */
export function askedBreak(response: Partial<Response> | undefined): number {
  // A test double may be anything.
  const { status, headers } = response ?? {};
  const value =
    (status === 429 || status === 503) &&
    typeof headers?.get === 'function' &&
    headers.get('retry-after');
  if (!value) return 0;
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  // Against the server's own clock, which may differ from ours.
  const wait = parseDate(value) - (parseDate(headers.get('date') ?? '') || Date.now());
  return wait > 0 ? wait : 0;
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
