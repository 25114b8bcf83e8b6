import { BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { until } from '../redis/support/until.cjs';
import { rejection } from '../support/rejection';
import { answer, cutShort, echo, reset, silence } from '../support/replies';
import { TestServer } from '../support/test-server';
import { protect, TRANSPORTS, verdicts } from './support/transports';

const ignore = () => undefined;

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
