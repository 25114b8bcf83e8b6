import fc from 'fast-check';
import { BrokenCircuitError, type CircuitOptions } from 'ofetch-breaker';
import { rig, statusError, throwing } from '../support/circuit-rig';

const refused = new TypeError('failed', { cause: { code: 'ECONNREFUSED' } });

/** The verdict on a call that returns `result`, which must reach its caller with nothing reported. */
async function verdictOn(result: unknown, options?: CircuitOptions) {
  const { circuit, registry, errors } = rig(options);
  let verdict: unknown;
  registry.on('settled', (event) => (verdict = event.verdict));
  const isSame = (await circuit.execute(() => result, { fallback: () => 'fallback' })) === result;
  expect([isSame, errors]).toEqual([true, []]);
  return verdict;
}

describe('a result that carries an error', () => {
  const carriers = (error: unknown) => [
    { error },
    { data: null, error, status: 200, requestId: 'a' },
    { data: { user: null }, error },
    { _tag: 'Left', left: error },
    { _tag: 'Failure', failure: error },
    ...(error instanceof Error
      ? [
          [error, undefined],
          [
            [null, 'OK'],
            [new Error('no'), null],
            [error, null],
          ],
        ]
      : []),
  ];

  it.each([
    ['a refused connection', refused],
    ['a 503', statusError(503)],
    ['a timeout', new Error('Command timed out')],
    ['a shutdown', { severity: 'FATAL', code: '57P01' }],
    ['a code of trouble', { code: 'SERVICE_UNAVAILABLE' }],
    ['a rate limit', { code: 'rate_limit_exceeded' }],
    ['a flattened network error', { message: 'TypeError: fetch failed' }],
    [
      "ioredis's offline error",
      new Error("Stream isn't writeable and enableOfflineQueue is false"),
    ],
  ])('is a failure for %s', async (_, error) => {
    for (const result of carriers(error)) expect(await verdictOn(result)).toBe('failure');
  });

  it.each([
    'insufficient funds',
    'SEAT_UNAVAILABLE',
    'LIMIT_EXCEEDED',
    'Session timed out',
    { code: 'SESSION_TIMEOUT' },
    { message: 'No post is named "server error"' },
    { issues: [] },
    new Error('down'),
    statusError(404),
    true,
  ])('is a success for %p', async (error) => {
    for (const result of carriers(error)) expect(await verdictOn(result)).toBe('success');
  });

  it.each([
    [{ error: 'ETIMEDOUT' }, 'failure'],
    [{ error: 'Internal Server Error' }, 'failure'],
    [{ error: 'no', status: 503 }, 'failure'],
    [{ error: refused, status: 404 }, 'success'],
    [{ response: new Response(null, { status: 503 }) }, 'failure'],
    [{ response: { status: 503 } }, 'success'],
    [{ errors: [{ extensions: { code: 'INTERNAL_SERVER_ERROR' } }] }, 'failure'],
    [{ imported: 9, errors: [{ code: 'ETIMEDOUT' }] }, 'success'],
    [{ error: new BrokenCircuitError('other') }, 'ignore'],
  ])('such as %j is: %s', async (result, verdict) => {
    expect(await verdictOn(result)).toBe(verdict);
  });

  it.each([{ id: 7 }, { jobId: 'a' }, { failed_at: 0 }, { data: { user: 'Ann' } }])(
    'is a success if it is a record, or an answer in part: %j',
    async (fields) => {
      expect(await verdictOn({ ...fields, error: refused })).toBe('success');
    },
  );

  it('asks for the break that its response does', async () => {
    const { circuit } = rig({ threshold: 1, maxRetryAfter: 60_000 });
    const response = new Response(null, { status: 429, headers: { 'retry-after': '40' } });
    await circuit.execute(() => ({ error: 'slow down', response }));
    expect(circuit.snapshot().retryAfter).toBe(40_000);
  });
});

describe('a response', () => {
  it.each([
    [403, { 'retry-after': '1' }, 'failure'],
    [403, { 'x-ratelimit-remaining': '0' }, 'failure'],
    [403, { 'ratelimit-remaining': '0' }, 'failure'],
    [403, { 'x-ratelimit-remaining': '10' }, 'success'],
    [420, { 'retry-after': '1' }, 'failure'],
    [200, { 'x-ratelimit-remaining': '0' }, 'success'],
    [202, { 'retry-after': '1' }, 'success'],
    [409, { 'retry-after': '1' }, 'success'],
  ])('of %i with %j is a %s, and its body is left alone', async (status, headers, verdict) => {
    const response = new Response('{"error":"ECONNREFUSED"}', { status, headers });
    expect([await verdictOn(response), response.bodyUsed]).toEqual([verdict, false]);
  });
});

describe('a result that throws when it is read', () => {
  const strict = (known: object) =>
    new Proxy(known, {
      get: (it, key) => (key in it || key === 'then' ? Reflect.get(it, key) : throwing()()),
    });

  it('is a success', async () => {
    for (const result of [strict({}), { error: strict({}) }, [strict([])]]) {
      expect(await verdictOn(result)).toBe('success');
      expect(await verdictOn(result, { shouldHandle: () => true })).toBe('failure');
    }
  });

  it('keeps its status if only its headers throw', async () => {
    expect(await verdictOn({ status: 503, headers: { get: throwing() } })).toBe('failure');
  });

  it('never harms the call, whatever its fields hold', () => {
    const keys = [
      'error',
      'errors',
      'response',
      'status',
      'ok',
      'headers',
      'data',
      'code',
      'cause',
    ];
    const { result } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, 403, 503, false, 'THROTTLED', refused, strict({}), Symbol()),
        fc.array(tie('value'), { maxLength: 2 }),
        tie('result'),
      ),
      result: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 5 }),
    }));
    return fc.assert(
      fc.asyncProperty(result, async (it) => {
        expect(['success', 'failure']).toContain(await verdictOn(it));
      }),
      { numRuns: 1000 },
    );
  });
});
