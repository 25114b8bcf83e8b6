import { ClientRequest } from 'node:http';
import {
  $fetch,
  BrokenCircuitError,
  CircuitBreakerRegistry,
  CircuitOptionsError,
  defaultRegistry,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { circuitInterceptor, protectProcess } from 'ofetch-breaker/node';
import * as undici from 'undici';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';
import { protect, TRANSPORTS, verdicts, viaHttp } from './support/transports';

const GLOBAL = TRANSPORTS.filter(([name]) => !name.includes('interceptor'));
const ignore = () => undefined;

describe('protectProcess', () => {
  it.each(GLOBAL)('leaves alone what `ignore` picks, for %s', async (_name, send) => {
    protect({ ignore: (url, { method }) => url.pathname === '/health' && method === 'GET' });
    const server = await TestServer.start();
    defaultRegistry.circuit(server.url).isolate();
    expect((await send(`${server.url}/health`)).status).toBe(200);
    for (const call of [send(server.url), send(`${server.url}/health`, { method: 'POST' })].map(
      rejection,
    )) {
      expect(BrokenCircuitError.find(await call)).toBeDefined();
    }
  });

  it.each(GLOBAL)('is undone for %s', async (_name, send) => {
    const server = await TestServer.start();
    protect().undo();
    defaultRegistry.circuit(server.url).isolate();
    expect((await send(server.url)).status).toBe(200);
  });

  it('puts back what it replaced, however often it was called', () => {
    const state = () => [fetch, undici.getGlobalDispatcher(), 'agent' in ClientRequest.prototype];
    const before = state();
    protect();
    protect().undo();
    state().forEach((it, at) => expect(it).toBe(before[at]));
  });

  it('takes the environment over its options', async () => {
    jest.replaceProperty(process, 'env', { CIRCUIT_BREAKER_CIRCUIT_THRESHOLD: '1' });
    protect({ circuit: { threshold: 9 } });
    const server = await TestServer.start(500);
    await viaHttp(server.url);
    expect(defaultRegistry.get(server.url)?.state).toBe('open');
  });

  it('keeps the environment over configure(), until it is undone', () => {
    jest.replaceProperty(process, 'env', { CIRCUIT_BREAKER_CIRCUIT_OBSERVE_ONLY: 'true' });
    const undo = protectProcess({ logger: false });
    const circuit = defaultRegistry.circuit('db');
    defaultRegistry.configure({ observeOnly: false, threshold: 3 });
    expect(circuit.options).toMatchObject({ observeOnly: true, threshold: 3 });
    undo();
    expect(circuit.options).toMatchObject({ observeOnly: false, threshold: 'auto' });
  });

  it('does nothing when the environment says so', () => {
    jest.replaceProperty(process, 'env', { CIRCUIT_BREAKER_ENABLED: 'false' });
    const before = fetch;
    protect();
    expect(fetch).toBe(before);
  });

  it.each([
    [null],
    [{ ignore: [] }],
    [{ logger: true }],
    [{ circuit: { threshold: 0 } }],
    [{ retry: 1 }],
  ])('rejects %j, and keeps the earlier guard', (options) => {
    protect();
    const guarded = fetch;
    expect(() => protectProcess(options as never)).toThrow(CircuitOptionsError);
    expect(fetch).toBe(guarded);
  });

  it('guards a global dispatcher that is set later, from its second request on', async () => {
    const [before, server] = [undici.getGlobalDispatcher(), await TestServer.start()];
    protect();
    defaultRegistry.circuit(server.url).isolate();
    undici.setGlobalDispatcher(new undici.RetryAgent(new undici.Agent()));
    await (await undici.request(server.url)).body.dump();
    const error = await rejection(undici.request(server.url));
    await undici.getGlobalDispatcher().close();
    undici.setGlobalDispatcher(before);
    expect(error).toBeInstanceOf(BrokenCircuitError);
  });
});

describe('a request that passes several layers', () => {
  const onDefault = (fetch) => new ResilientFetchClient({ registry: defaultRegistry, fetch });
  const twice = () => undici.getGlobalDispatcher().compose(circuitInterceptor());
  const overHttp = async (url) => new Response(null, await viaHttp(url));

  it.each<[string, (url: string) => Promise<unknown>]>([
    ['$fetch, with its retry', (url) => $fetch(url)],
    ['native', (url) => $fetch.native(url)],
    ["a client on undici's fetch", (url) => onDefault(undici.fetch).fetch(url)],
    ['a client on node:http', (url) => onDefault(overHttp).fetch(url)],
    [
      'an interceptor over the global dispatcher',
      (url) => undici.request(url, { dispatcher: twice() }),
    ],
  ])('counts once: %s', async (_way, send) => {
    protect();
    const [server, seen] = [await TestServer.start(500), verdicts()];
    await send(server.url).catch(ignore);
    expect(seen).toEqual(['failure']);
  });

  it('is left to a client with its own registry, or with `circuit: false`', async () => {
    protect();
    const [server, client] = [await TestServer.start(), new ResilientFetchClient()];
    defaultRegistry.circuit(server.url).isolate();
    await client.fetch(server.url);
    await $fetch(server.url, { circuit: false });
    expect([server.hits, client.registry.get(server.url)?.state]).toEqual([2, 'closed']);
  });
});

describe('circuitInterceptor', () => {
  it('guards a Pool on the given registry, with no guard on the process', async () => {
    const [{ url: origin }, registry] = [await TestServer.start(), new CircuitBreakerRegistry()];
    registry.circuit(origin).isolate();
    const pool = new undici.Pool(origin).compose(circuitInterceptor({ registry, origin }));
    await expect(pool.request({ path: '/', method: 'GET' })).rejects.toThrow(BrokenCircuitError);
  });

  it('asks for the origin of a Pool that does not tell it', async () => {
    const pool = new undici.Pool((await TestServer.start()).url).compose(circuitInterceptor());
    await expect(pool.request({ path: '/', method: 'GET' })).rejects.toThrow('needs an origin');
  });

  it("counts a request once with undici's retries, when it is composed after them", async () => {
    const [server, seen] = [await TestServer.start(500), verdicts()];
    const retry = undici.interceptors.retry({ maxRetries: 2, minTimeout: 1 });
    const dispatcher = new undici.Agent().compose(retry, circuitInterceptor());
    await rejection(undici.request(server.url, { dispatcher }));
    expect([server.hits, seen]).toEqual([3, ['failure']]);
  });

  it.each([[{ origin: 'billing' }], [{ registry: {} }]])('rejects %j', (options) => {
    expect(() => circuitInterceptor(options as never)).toThrow(CircuitOptionsError);
  });
});
