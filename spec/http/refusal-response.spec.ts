import {
  BrokenCircuitError,
  IsolatedCircuitError,
  OriginCircuit,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { httpRig } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { secondCopy } from '../support/second-copy';
import { TestServer } from '../support/test-server';

async function refusing(name = 'api') {
  const rig = await httpRig(200, { refusal: 'response', circuit: { name } });
  rig.registry.circuit(name).open(2500);
  return rig;
}

describe("with refusal: 'response', a refusal of native", () => {
  it('is a 503 that says when to come back, and lets an SDK retry then', async () => {
    const { client, url, server, counts } = await refusing();
    const response = await client.create().native(url);
    expect(response.status).toBe(503);
    expect(Object.fromEntries(response.headers)).toMatchObject({
      'retry-after': '3',
      'retry-after-ms': '2500',
      'x-should-retry': 'true',
      'stripe-should-retry': 'true',
    });
    expect(await response.json()).toEqual({
      error: { code: 'ERR_CIRCUIT_OPEN', message: 'Circuit breaker is open' },
    });
    expect([server.hits, counts('api')]).toEqual([0, { refused: 1 }]);
  });

  it.each<[string, (rig: Awaited<ReturnType<typeof refusing>>) => unknown]>([
    [
      'a probe has failed',
      ({ client, url, server, clock }) => {
        server.reply = 503;
        clock.advance(2500);
        return client.native(url);
      },
    ],
    ['the break is over a minute', ({ registry }) => registry.circuit('api').open(60_001)],
    ['the circuit is isolated', ({ registry }) => registry.circuit('api').isolate()],
  ])('says not to retry when %s', async (_, prepare) => {
    const rig = await refusing();
    await prepare(rig);
    const { headers } = await rig.client.native(rig.url);
    const names = ['x-should-retry', 'stripe-should-retry', 'retry-after-ms'];
    expect(names.map((name) => headers.get(name))).toEqual(['false', 'false', null]);
  });

  it('is found again with its part', async () => {
    const part = ['method', 'header cookie'];
    const refusal = Object.assign(new BrokenCircuitError('api', 1), { part });
    const { client, url } = await httpRig(200, {
      refusal: 'response',
      fetch: () => Promise.reject(refusal),
    });
    expect(BrokenCircuitError.find(await client.native(url))?.part).toEqual(part);
  });

  it('has no Retry-After while the circuit is isolated', async () => {
    const { client, url, registry } = await refusing();
    registry.circuit('api').isolate();
    const response = await client.native(url);
    expect(response.headers.has('retry-after')).toBe(false);
    expect(BrokenCircuitError.find(response)).toBeInstanceOf(IsolatedCircuitError);
  });

  it.each(['api', 'a\r\nset-cookie: b', '模型 "x"; 100%', '\ud800', 'é'.repeat(1024)])(
    'is found again with its name, whatever that is (%#)',
    async (name) => {
      const { client, url } = await refusing(name);
      const response = await client.native(url);
      expect(response.headers.has('set-cookie')).toBe(false);
      expect(BrokenCircuitError.find(response)).toMatchObject({ circuit: name, retryAfter: 2500 });
    },
  );

  it('is found by the other build', async () => {
    const { client, url } = await refusing();
    expect(secondCopy().BrokenCircuitError.find(await client.native(url))).toMatchObject({
      circuit: 'api',
    });
  });

  it('is no failure to an outer circuit', async () => {
    const { client, url } = await refusing();
    const outer = new OriginCircuit({ threshold: 1 });
    await outer.execute(() => client.native(url));
    expect(outer.snapshot()).toMatchObject({ state: 'closed', totals: { ignored: 1 } });
  });

  it('is thrown, with no retry, by a client that sends through it', async () => {
    const { client, url, counts } = await refusing();
    const outer = new ResilientFetchClient({ fetch: client.native });
    expect(await rejection(outer.fetch(url))).toBeInstanceOf(BrokenCircuitError);
    expect(outer.registry.get(url)?.snapshot().totals).toMatchObject({ ignored: 1, failure: 0 });
    expect(counts('api')).toEqual({ refused: 1 });
  });

  it('is a failure of the upstream that forwards it', async () => {
    const { client, url } = await refusing();
    const gateway = await TestServer.start(async (_, outgoing) => {
      const response = await client.native(url);
      outgoing
        .writeHead(response.status, Object.fromEntries(response.headers))
        .end(await response.text());
    });
    const caller = new ResilientFetchClient({ circuit: { threshold: 1 } });
    const error = await rejection(caller.fetch(gateway.url));
    expect([error.status, BrokenCircuitError.find(error)]).toEqual([503, undefined]);
    expect(caller.registry.get(gateway.url)?.state).toBe('open');
  });

  it("is not found in another process's headers", async () => {
    const { client, url } = await refusing();
    const headers = Object.fromEntries((await client.native(url)).headers);
    expect(BrokenCircuitError.find({ status: 503, headers })).toBeDefined();
    headers['x-circuit-refusal'] = headers['x-circuit-refusal'].replace(/^\w+/, 'another');
    expect(BrokenCircuitError.find({ status: 503, headers })).toBeUndefined();
  });
});

it("refusal: 'response' leaves fetch and raw throwing", async () => {
  const { client, url } = await refusing();
  expect(await rejection(client.fetch(url))).toBeInstanceOf(BrokenCircuitError);
  expect(await rejection(client.raw(url))).toBeInstanceOf(BrokenCircuitError);
});
