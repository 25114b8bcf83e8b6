import type { HttpCircuitOptions } from 'ofetch-breaker';
import { freezeTimers, httpRig, inSequence } from '../support/http-rig';
import { answer, inTurn, type Reply } from '../support/replies';

const asking = (value: string, status = 503, headers = {}) =>
  answer(status, { 'retry-after': value, ...headers });

/** The break after one call, or `undefined` if the circuit stays closed. The usual one is 5,000 ms. */
async function breakAfter(reply: Reply, circuit: HttpCircuitOptions = {}) {
  const onOpened = jest.fn();
  const { client, url } = await httpRig(reply, {
    circuit: { threshold: 1, breakDuration: 5000, onOpened, ...circuit },
  });
  await inSequence(1, () => client.fetch(url));
  return onOpened.mock.calls[0]?.[0].breakDuration;
}

describe('Retry-After', () => {
  it.each([
    [429, 30_000],
    [503, 30_000],
    [500, 5000],
  ])('of 30 on a %i gives a break of %i ms', async (status, ms) => {
    expect(await breakAfter(asking('30', status))).toBe(ms);
  });

  it.each(['fetch', 'native'] as const)('holds %s back for that long', async (method) => {
    const { client, url, clock } = await httpRig(inTurn(asking('30'), 200), {
      retry: 0,
      circuit: { threshold: 1, maxRetryAfter: 60_000 },
    });
    const ends = await inSequence(3, (call) => {
      clock.advance([0, 29_999, 1][call]);
      return client[method](url);
    });
    expect(ends).toMatchObject([{ status: 503 }, { retryAfter: 1 }, { status: 200 }]);
  });

  it.each([
    [undefined, 60_000],
    [20_000, 20_000],
    [1000, 5000],
    [0, 5000],
  ])('of an hour with maxRetryAfter: %s gives %i ms', async (maxRetryAfter, ms) => {
    expect(await breakAfter(asking('3600'), { maxRetryAfter })).toBe(ms);
  });

  it("never shortens a break, a generator's included", async () => {
    expect(await breakAfter(asking('1'))).toBe(5000);
    expect(await breakAfter(asking('3600'), { breakDurationGenerator: () => 90_000 })).toBe(90_000);
  });

  it('never opens a circuit by itself', async () => {
    expect(await breakAfter(asking('30'), { threshold: 2 })).toBeUndefined();
  });

  it("counts only on the call's last response", async () => {
    expect(await breakAfter(inTurn(asking('30'), 503))).toBe(5000);
    expect(await breakAfter(inTurn(503, asking('30')))).toBe(30_000);
  });

  it('is by default believed only up to the age of the outage, so that breaks double toward it', async () => {
    const onOpened = jest.fn();
    const { client, url, clock } = await httpRig(asking('30', 429), {
      retry: 0,
      circuit: { onOpened },
    });
    await inSequence(5, () => client.fetch(url));
    await inSequence(
      8,
      () => (clock.advance(onOpened.mock.lastCall[0].breakDuration), client.fetch(url)),
    );
    const events = onOpened.mock.calls.flat();
    let age = 0;
    for (const { breakDuration } of events) {
      expect(breakDuration).toBeLessThanOrEqual(Math.max(age, 5000));
      age += breakDuration;
    }
    expect(events.at(-1)).toMatchObject({
      breakDuration: 30_000,
      summary: expect.stringContaining('Retry-After set the break'),
    });
  });

  it('lengthens the break after a failed probe', async () => {
    const { client, url, probeDue } = await httpRig(asking('30', 429), {
      circuit: { breakDuration: 1000 },
    });
    probeDue();
    const [, refusal] = await inSequence(2, () => client.fetch(url));
    expect(refusal).toMatchObject({ retryAfter: 30_000 });
  });

  it("as a date is measured against the response's Date, not our clock", async () => {
    const date = 'Sun, 06 Nov 1994 08:49:07 GMT';
    expect(await breakAfter(asking('Sun, 06 Nov 1994 08:49:37 GMT', 503, { date }))).toBe(30_000);
  });

  it('as a date is measured against our clock when Date is unreadable', async () => {
    freezeTimers();
    jest.setSystemTime(Date.UTC(2031, 0, 1));
    const reply = asking('Wed, 01 Jan 2031 00:00:30 GMT', 503, { date: 'today' });
    expect(await breakAfter(reply)).toBe(30_000);
  });

  it.each([
    '',
    '-30',
    '+30',
    '3e1',
    '0x30',
    '30s',
    '30, 40',
    'Infinity',
    '2094-11-06T08:49:37Z',
    'Sat, 06 Nov 2094 08:49:37',
    'Sat, 06 Nov 2094 08:49:37 PST',
    'Wed, 31 Feb 2094 08:49:37 GMT',
    'Sat, 06 Nov 2094 25:49:37 GMT',
    'Xyz, 06 Nov 2094 08:49:37 GMT',
    'Sat, 06-Nov 2094 08:49:37 GMT',
  ])('is ignored when it reads %j', async (value) => {
    expect(await breakAfter(asking(value))).toBe(5000);
  });
});
