import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { until } from '../redis/support/until.cjs';
import { rejection } from '../support/rejection';
import { answer, cutShort, echo, reset, silence } from '../support/replies';
import { TestServer } from '../support/test-server';
import { protect, TRANSPORTS, verdicts, type Init, type Send } from './support/transports';

const ignore = () => undefined;

/** The server fails whatever mentions "reports". */
async function stopsOnePart(send: Send, callOf: (broken: boolean) => [string, Init?]) {
  const { clock } = protect();
  const server = await TestServer.start(async (request, response) => {
    const sent = [request.url, request.rawHeaders, await text(request)].join();
    response.writeHead(sent.includes('reports') ? 500 : 200).end();
  });
  const ends = async (broken: boolean) => {
    clock.advance(10);
    const [path, init] = callOf(broken);
    return send(server.url + path, init).then(
      ({ status }) => status,
      (error) => BrokenCircuitError.find(error)?.part && 'refused',
    );
  };
  let round: unknown[] = [];
  for (let left = 20; left > 0; left--) {
    round = [await ends(false), await ends(true)];
    expect(round[0]).toBe(200);
  }
  expect(round[1]).toBe('refused');
}

const inPieces: Send = (url, { body, ...options } = {}) =>
  new Promise((resolve, reject) => {
    const sent = request(url, options, (response) =>
      resolve({ status: response.resume().statusCode, body: '' }),
    );
    sent.on('error', reject).write(Buffer.from(body!));
    sent.end();
  });

it.each([
  ...TRANSPORTS.filter(([name]) => !/undici's fetch|foreign/.test(name)),
  ['node:http, in chunks', inPieces] as const,
])('%s is stopped only for the field of a body that fails', (_name, send) =>
  stopsOnePart(send, (broken) => {
    const body = JSON.stringify({ model: broken ? 'reports' : 'invoice', stream: true });
    return ['/', { method: 'POST', body }];
  }),
);

describe.each(TRANSPORTS)('%s', (_name, send) => {
  it('is refused in an outage, with nothing sent, and recovers by one probe', async () => {
    const { clock, lines } = protect({ circuit: { breakDuration: 1000 } });
    const server = await TestServer.start(500);
    for (let call = 0; call < 5; call++) expect((await send(server.url)).status).toBe(500);

    const refusal = BrokenCircuitError.find(await rejection(send(server.url)));
    expect([refusal?.circuit, refusal?.retryAfter, server.hits]).toEqual([server.url, 1000, 5]);

    server.reply = 200;
    clock.advance(1000);
    expect((await send(server.url)).status).toBe(200);
    expect(lines).toEqual([
      `Circuit "${server.url}" opened for 1 s (failures): 5 calls in a row failed (HTTP 500).`,
      `Circuit "${server.url}" closed after 1 s, 1 refused`,
    ]);
  });

  it('sends what it would without the guard', async () => {
    const server = await TestServer.start(echo);
    const post = () =>
      send(`${server.url}/a?b=1`, { method: 'POST', headers: { c: 'd' }, body: 'é' });
    const unguarded = await post();
    protect();
    expect(await post()).toEqual(unguarded);
  });

  it.each([
    ['a 200', 200, 'success'],
    ['a 204', answer(204, {}, ''), 'success'],
    ['a 404', 404, 'success'],
    ['a 503', 503, 'failure'],
    ['a reset', reset, 'failure'],
    ['a body cut short', cutShort(), 'failure'],
  ])('counts %s once', async (_what, reply, verdict) => {
    protect();
    const [server, seen] = [await TestServer.start(reply), verdicts()];
    await send(server.url).catch(ignore);
    await until(() => seen.length > 0);
    await server.stop();
    expect(seen).toEqual([verdict]);
  });

  it('counts a refused connection', async () => {
    protect({ circuit: { threshold: 1 } });
    const server = await TestServer.start();
    await server.stop();
    await rejection(send(server.url));
    expect(defaultRegistry.get(server.url)?.snapshot().lastHandled).toContain('ECONNREFUSED');
  });

  it.each([
    ['an abort', undefined, 'success'],
    ['an abort with any reason', new Error('The user left'), 'success'],
    ['a timeout', new DOMException('Too late', 'TimeoutError'), 'failure'],
  ])('tells %s', async (_what, reason, verdict) => {
    protect({ circuit: { threshold: 1 } });
    const [server, seen, caller] = [
      await TestServer.start(silence),
      verdicts(),
      new AbortController(),
    ];
    const sent = rejection(send(server.url, { signal: caller.signal }));
    await server.received(1);
    caller.abort(reason);
    await Promise.all([sent, server.hungUp(1)]);
    expect(seen).toEqual([verdict]);
  });

  it('does not count a request that was aborted before it began', async () => {
    protect();
    const [server, seen] = [await TestServer.start(), verdicts()];
    await rejection(send(server.url, { signal: AbortSignal.abort() }));
    expect([seen, server.hits]).toEqual([[], 0]);
  });

  it('obeys Retry-After', async () => {
    protect({ circuit: { threshold: 1, breakDuration: 1000, maxRetryAfter: 60_000 } });
    const server = await TestServer.start(answer(429, { 'Retry-After': 42 }));
    await send(server.url);
    expect(BrokenCircuitError.find(await rejection(send(server.url)))?.retryAfter).toBe(42_000);
  });

  it('is stopped by a hang, with no timeout anywhere', async () => {
    const { clock } = protect();
    const server = await TestServer.start(200);
    for (let call = 0; call < 5; call++) await send(server.url);
    server.reply = silence;
    let refusal: BrokenCircuitError | undefined;
    for (let second = 0; second < 100 && !refusal; second++) {
      const { hits } = server;
      void send(server.url).catch((error) => (refusal ??= BrokenCircuitError.find(error)));
      await until(() => refusal || server.hits > hits);
      clock.advance(1000);
    }
    expect(refusal?.circuit).toBe(server.url);
  });

  it.each<[string, (broken: boolean) => [string, Init?]]>([
    ['route', (broken) => [broken ? '/reports' : '/orders']],
    ['header', (broken) => ['/', { headers: { authorization: broken ? 'reports' : 'orders' } }]],
  ])('is stopped only for the %s that fails', (_trait, callOf) => stopsOnePart(send, callOf));

  it('gets through beside the probe after a lull, and can be aborted meanwhile', async () => {
    const { clock } = protect();
    const server = await TestServer.start(500);
    for (let call = 0; call < 5; call++) await send(server.url);
    clock.advance(600_000);
    server.reply = silence;
    const probe = send(server.url);
    await server.received(6);

    const caller = new AbortController();
    const abandoned = rejection(send(server.url, { signal: caller.signal }));
    await nextTurn();
    caller.abort();
    expect(await abandoned).toMatchObject({ name: 'AbortError' });

    server.reply = 200;
    const waiting = send(server.url);
    await server.answer(6, 200);
    expect(await Promise.all([probe, waiting])).toMatchObject([{ status: 200 }, { status: 200 }]);
  });

  it('lets timers run during a loop of refused calls', async () => {
    protect();
    const server = await TestServer.start();
    defaultRegistry.circuit(server.url).isolate();
    let hasRun = false;
    setTimeout(() => (hasRun = true));
    for (let call = 0; call < 20_000 && !hasRun; call++) await send(server.url).catch(ignore);
    expect(hasRun).toBe(true);
  });
});
