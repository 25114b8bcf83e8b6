import { ofetch } from 'ofetch';
import {
  $fetch,
  BrokenCircuitError,
  CircuitBreakerRegistry,
  defaultRegistry,
  FetchError,
  ResilientFetchClient,
  type $Fetch,
} from 'ofetch-breaker';
import { httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { echo } from '../support/replies';
import { TestServer } from '../support/test-server';

describe('a new client', () => {
  it('has a registry of its own unless it is given one', () => {
    const [one, other] = [new ResilientFetchClient(), new ResilientFetchClient()];
    expect(one.registry).toBeInstanceOf(CircuitBreakerRegistry);
    expect(new Set([one.registry, other.registry, defaultRegistry]).size).toBe(3);
    expect(new ResilientFetchClient({ registry: one.registry }).registry).toBe(one.registry);
  });

  it('has fetch, raw and native that are safe to destructure', async () => {
    const { client, url, counts } = await httpRig(201);
    const { fetch, raw, native } = client;
    expect(await fetch(url)).toEqual({ status: 201 });
    expect(await raw(url)).toMatchObject({ status: 201, _data: { status: 201 } });
    expect(await (await native(url)).json()).toEqual({ status: 201 });
    expect(counts()).toEqual({ success: 3 });
  });

  it('looks up the global fetch at each call, so that mocks of it work', async () => {
    const { client, url, server } = await httpRig();
    jest.spyOn(globalThis, 'fetch').mockImplementation(async () => new Response('mocked'));
    expect(await client.fetch(url)).toBe('mocked');
    expect(await (await client.native(url)).text()).toBe('mocked');
    expect(server.hits).toBe(0);
  });

  it('calls its own fetch with no this, as browsers demand', async () => {
    const transport = jest.fn(fetch);
    const { client, url } = await httpRig(200, { fetch: transport });
    await client.create().fetch(url);
    await client.native(url);
    expect(transport.mock.contexts).toEqual([undefined, undefined]);
  });

  it("throws ofetch's own FetchError, with the caller in its stack", async () => {
    const { client, url } = await httpRig(503);
    async function loadInvoices() {
      await client.fetch(url);
    }
    const error = await rejection(loadInvoices());
    expect(error.constructor).toBe((await rejection(ofetch(url))).constructor);
    expect(error).toBeInstanceOf(FetchError);
    expect(error.stack).toContain('loadInvoices');
  });
});

describe('create()', () => {
  it("merges as ofetch's does: a child's headers, query and hooks replace the parent's", async () => {
    const [inherited, replaced] = [jest.fn(), jest.fn()];
    const { client, url } = await httpRig(echo, {
      method: 'PUT',
      headers: { 'x-parent': '1' },
      query: { parent: 1 },
      onRequest: replaced,
      onResponse: inherited,
    });
    const child = client.create({
      baseURL: url,
      headers: { 'x-child': '1' },
      query: { child: 1 },
      onRequest: [],
    });
    const sent = await child.fetch('/a', { headers: { 'x-call': '1' }, query: { call: 1 } });

    expect(sent).toMatchObject({ method: 'PUT', url: '/a?child=1&call=1' });
    expect(
      Object.keys(sent.headers)
        .filter((key) => key.startsWith('x-'))
        .sort(),
    ).toEqual(['x-call', 'x-child']);
    expect([inherited.mock.calls.length, replaced.mock.calls.length]).toEqual([1, 0]);
  });

  it('merges circuit key by key, and takes undefined as not given', async () => {
    const { client, url } = await httpRig(503, { circuit: { threshold: 2, breakDuration: 100 } });
    const child = client.create({ circuit: { threshold: undefined, breakDuration: 700 } });
    const ends = await inSequence(3, () => child.fetch(url));
    expect(ends).toMatchObject([
      { name: 'FetchError' },
      { name: 'FetchError' },
      { retryAfter: 700 },
    ]);
  });

  it('leaves the parent as it was', async () => {
    const { client, url, names } = await httpRig(echo, { circuit: { threshold: 2 } });
    client.create({ query: { child: 1 }, circuit: { name: () => 'child' } });
    expect(await client.fetch(url)).toMatchObject({ url: '/' });
    expect(names()).toEqual([url]);
  });

  it('shares the registry, unless it is given another', () => {
    const client = new ResilientFetchClient();
    const registry = new CircuitBreakerRegistry();
    expect(client.create().create({ registry: undefined }).registry).toBe(client.registry);
    expect(client.create({ registry }).registry).toBe(registry);
  });

  it.each([
    ['an object', () => ({ 'x-key': 'a' }), (headers) => (headers['x-key'] = 'b')],
    ['Headers', () => new Headers({ 'x-key': 'a' }), (headers) => headers.set('x-key', 'b')],
    ['pairs', () => [['x-key', 'a']] as HeadersInit, (headers) => (headers[0][1] = 'b')],
  ])('is not reached by later changes to headers given as %s', async (_, make, change) => {
    const { client, url } = await httpRig(echo);
    const headers = make();
    const child = client.create({ headers });
    change(headers);
    expect(await child.fetch(url)).toMatchObject({ headers: { 'x-key': 'a' } });
  });

  it('is not reached by later changes to the rest of the object passed in', async () => {
    const { client, url, names } = await httpRig(echo);
    const late = jest.fn();
    const options = {
      baseURL: url,
      query: { ids: [1] },
      onRequest: [] as (() => void)[],
      circuit: { name: 'before' },
    };
    const child = client.create(options);
    options.baseURL += '/late';
    options.query.ids.push(2);
    options.onRequest.push(late);
    options.circuit.name = 'after';
    expect(await child.fetch('/a')).toMatchObject({ url: '/a?ids=1' });
    expect([late.mock.calls, names()]).toEqual([[], ['before']]);
  });

  it("puts a baseURL's circuit in the registry at once", async () => {
    const { client, url, names, state } = await httpRig();
    client.create({ baseURL: `${url}/v1` });
    client.create({ baseURL: url, circuit: { name: 'billing' } });
    client.create({ baseURL: 'https://a.test', circuit: { name: () => 'unknown as yet' } });
    client.create({ baseURL: '/relative' });
    expect([names(), state()]).toEqual([[url, 'billing'], 'closed']);
  });
});

describe('the function form', () => {
  afterEach(() => defaultRegistry.reset());

  it("stands where ofetch's $Fetch is expected, on the client's registry", async () => {
    const { client, url, counts } = await httpRig();
    const api: $Fetch = client.$fetch;
    expect(await api(url)).toEqual({ status: 200 });
    expect((await api.raw(url))._data).toEqual({ status: 200 });
    expect(await (await api.native(url)).json()).toEqual({ status: 200 });
    expect(await api.create({ baseURL: url }).create({})('/')).toEqual({ status: 200 });
    expect(counts()).toEqual({ success: 4 });
    expect(client.$fetch.registry).toBe(client.registry);
  });

  it("takes fetch and defaults from create()'s second argument, as ofetch does", async () => {
    const { client, url } = await httpRig(echo);
    const transport = jest.fn(fetch);
    const defaults = { baseURL: url, method: 'PUT' };
    const api = client.$fetch.create({ method: 'POST' }, { fetch: transport, defaults });
    expect(await api.create({})('/a')).toMatchObject({ method: 'POST', url: '/a' });
    expect(transport).toHaveBeenCalledTimes(1);
  });

  it('as the exported $fetch opens a circuit in defaultRegistry after five failures', async () => {
    const { url } = await TestServer.start(500);
    const ends = await inSequence(6, () => $fetch(url));
    expect(ends.map((end) => end instanceof BrokenCircuitError).indexOf(true)).toBe(5);
    expect(defaultRegistry.get(url)?.state).toBe('open');
    expect($fetch.create().registry).toBe(defaultRegistry);
  });
});
