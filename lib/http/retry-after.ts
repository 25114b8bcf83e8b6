const MONTH = '(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)';
const TIME = String.raw`(\d\d:\d\d:\d\d)`;

/** `Sun, 06 Nov 1994 08:49:37 GMT` and `Sunday, 06-Nov-94 08:49:37 GMT`. */
const DAY_FIRST = new RegExp(
  String.raw`^[A-Z][a-z]{2,8}, (\d\d)[ -]${MONTH}[ -](\d\d|\d{4}) ${TIME} GMT$`,
);
/** `Sun Nov  6 08:49:37 1994`, which `Date.parse` would read as local time. */
const ASCTIME = new RegExp(String.raw`^[A-Z][a-z]{2} ${MONTH} ([ \d]\d) ${TIME} (\d{4})$`);

/** The break in milliseconds that a 429 or 503 asks for; 0 for other responses and malformed values. */
export function askedBreak(response: Response): number {
  const { status } = response;
  const value = (status === 429 || status === 503) && response.headers.get('retry-after');
  if (!value) return 0;
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  // Against the server's own clock, which may differ from ours.
  const wait = parseDate(value) - (parseDate(response.headers.get('date') ?? '') || Date.now());
  return wait > 0 ? wait : 0;
}

/** `NaN` unless it is an HTTP date. `Date.parse` alone would also take `1.5`, `-1` and 31 February. */
function parseDate(text: string): number {
  const match = DAY_FIRST.exec(text.replace(ASCTIME, 'Day, $2 $1 $4 $3 GMT').replace('  ', ' 0'));
  if (!match) return NaN;
  const [, day, month, year, time] = match;
  const date = new Date(`${day} ${month} ${year} ${time} GMT`);
  return date.getUTCDate() === Number(day) ? date.getTime() : NaN;
}
