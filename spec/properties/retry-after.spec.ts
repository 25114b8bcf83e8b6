import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { ResilientFetchClient } from 'ofetch-breaker';

const DAY = 86_400_000;
/** The break when the header is ignored. */
const USUAL = 1;
const RUNS = { seed: 9110, numRuns: 500 };

/** The break that a 503 with these headers opens. It is self-contained, so another process can run it. */
async function breakUnder(Client: typeof ResilientFetchClient, headers: Record<string, string>) {
  let chosen = NaN;
  const { native } = new Client({
    fetch: async () => new Response(null, { status: 503, headers }),
    circuit: {
      threshold: 1,
      breakDuration: 1,
      maxRetryAfter: 86_400_000,
      onOpened: ({ breakDuration }) => void (chosen = breakDuration),
    },
  });
  await native('https://busy.test');
  return chosen;
}

const breakFor = (value: string, date = 'Sun, 06 Nov 1994 08:49:37 GMT') =>
  breakUnder(ResilientFetchClient, { 'retry-after': value, date });

const bounded = (ms: number) => Math.min(Math.max(ms, USUAL), DAY);

/** An instant in the three forms of an HTTP date: IMF-fixdate, RFC 850 and asctime. */
function httpDates(seconds: number) {
  const date = new Date(seconds * 1000);
  const [weekday, day, month, year, time] = date.toUTCString().split(/,? /);
  const longDay = date.toLocaleDateString('en-US', { weekday: 'long', timeZone: 'UTC' });
  return [
    date.toUTCString(),
    `${longDay}, ${day}-${month}-${year.slice(2)} ${time} GMT`,
    `${weekday} ${month} ${day.replace(/^0/, ' ')} ${time} ${year}`,
  ];
}

/** A response's headers, and the break that they ask for. Two-digit years are unambiguous in this span. */
const dated = fc
  .record({
    now: fc.noBias(fc.integer({ min: Date.UTC(1995, 0) / 1000, max: Date.UTC(2048, 0) / 1000 })),
    wait: fc.integer({ min: -3600, max: 100_000 }),
    forms: fc.tuple(fc.nat(2), fc.nat(2)),
  })
  .map(({ now, wait, forms }) => ({
    headers: { date: httpDates(now)[forms[0]], 'retry-after': httpDates(now + wait)[forms[1]] },
    expected: bounded(wait * 1000),
  }));

const character = fc.integer({ min: 32, max: 255 }).map((code) => String.fromCharCode(code));

describe('Retry-After', () => {
  it('in digits asks for that many seconds, however many there are', () =>
    fc.assert(
      fc.asyncProperty(fc.stringMatching(/^(\d{1,6}|\d{400})$/), async (digits) => {
        expect(await breakFor(digits)).toBe(bounded(Number(digits) * 1000));
      }),
      RUNS,
    ));

  it('with a fraction asks for that many seconds too', () =>
    fc.assert(
      fc.asyncProperty(fc.nat(10_000_000), async (ms) => {
        expect(await breakFor((ms / 1000).toFixed(3))).toBe(bounded(ms));
      }),
      RUNS,
    ));

  it('yields to retry-after-ms, unless that is malformed', () =>
    fc.assert(
      fc.asyncProperty(fc.integer({ min: -1000, max: 100_000 }), async (ms) => {
        const headers = { 'retry-after': '7', 'retry-after-ms': `${ms}` };
        expect(await breakUnder(ResilientFetchClient, headers)).toBe(ms < 0 ? 7000 : bounded(ms));
      }),
      RUNS,
    ));

  it('in any form of date asks for the time from Date, in any form', () =>
    fc.assert(
      fc.asyncProperty(dated, async ({ headers, expected }) => {
        expect(await breakUnder(ResilientFetchClient, headers)).toBe(expected);
      }),
      RUNS,
    ));

  it.each([
    ['America/New_York', 300],
    ['Asia/Kolkata', -330],
  ])('means the same in the time zone %s', async (TZ, offset) => {
    const samples = fc.sample(dated, { ...RUNS, numRuns: 150 });
    const script = `
      const { ResilientFetchClient } = require('ofetch-breaker');
      const breaks = JSON.parse(process.argv[1]).map((it) => (${breakUnder})(ResilientFetchClient, it));
      Promise.all(breaks).then((all) => console.log(JSON.stringify([new Date(0).getTimezoneOffset(), all])));`;
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--eval', script, JSON.stringify(samples.map(({ headers }) => headers))],
      { cwd: __dirname, env: { ...process.env, TZ } },
    );
    expect(JSON.parse(stdout)).toEqual([offset, samples.map(({ expected }) => expected)]);
  });

  it('is ignored when it is any other text, a number in another notation or an ISO date', () => {
    const other = fc.oneof(
      fc.string({ unit: character }),
      fc.double().map(String),
      fc.stringMatching(/^[\d .,:+eEx/-]{1,12}$/),
      fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
    );
    return fc.assert(
      fc.asyncProperty(other, async (value) => {
        fc.pre(!/^ *\d+(\.\d+)? *$/.test(value));
        expect(await breakFor(value)).toBe(USUAL);
      }),
      RUNS,
    );
  });

  it('is ignored when a date has gained or lost a character', () =>
    fc.assert(
      fc.asyncProperty(dated, fc.nat(), fc.option(character), async ({ headers }, place, extra) => {
        const value = headers['retry-after'];
        const at = place % value.length;
        const damaged = value.slice(0, at) + (extra ?? '') + value.slice(extra ? at : at + 1);
        fc.pre(damaged.trim() !== value);
        expect(await breakFor(damaged, headers.date)).toBe(USUAL);
      }),
      RUNS,
    ));

  it('keeps the break within its bounds whatever Date holds', () =>
    fc.assert(
      fc.asyncProperty(dated, fc.string({ unit: character }), async ({ headers }, date) => {
        const ms = await breakFor(headers['retry-after'], date);
        expect(ms >= USUAL && ms <= DAY).toBe(true);
      }),
      RUNS,
    ));
});
