import { get } from 'node:http';
import { text } from 'node:stream/consumers';
import { FailureClassifier, TimeoutError, type ResilientFetchClient } from 'ofetch-breaker';
import {
  freezeTimers,
  httpRig,
  inSequence,
  listenersOn,
  nextTurn,
  sharedSignal,
  watchedFetch,
} from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, cutShort, echo, stall } from '../support/replies';

type Open = (
  client: ResilientFetchClient,
  url: string,
  signal?: AbortSignal,
) => Promise<ReadableStream<Uint8Array> | null>;

describe.each<[string, Open]>([
  ['native', async (client, url, signal) => (await client.native(url, { signal })).body],
  ['a stream', (client, url, signal) => client.fetch(url, { signal, responseType: 'stream' })],
  ['an event stream', (client, url, signal) => client.fetch(url, { signal })],
])('the body of %s', (_, open) => {
  const events = stall(200, 'text/event-stream');

  it('is not waited for: a probe closes the circuit when the headers arrive', async () => {
    const { client, url, probeDue, state } = await httpRig(events);
    probeDue();
    await open(client, url);
    expect(state()).toBe('closed');
  });

  it('outlives timeout', async () => {
    const { client, url, server } = await httpRig(events, { timeout: 50 });
    freezeTimers();
    const body = await open(client, url);
    expect(jest.getTimerCount()).toBe(0);
    await server.answer(1, (_, response) => response.end('2]'));
    expect(await new Response(body).text()).toBe('[1,2]');
  });

  it.each([undefined, 50])(
    "is aborted by the caller's signal, with timeout: %s",
    async (timeout) => {
      const { client, url, server, counts } = await httpRig(events, { timeout });
      const controller = new AbortController();
      freezeTimers();
      const reading = new Response(await open(client, url, controller.signal)).text();
      controller.abort();
      expect(await rejection(reading)).toMatchObject({ name: 'AbortError' });
      await server.hungUp(1);
      expect(counts()).toEqual({ success: 1 });
    },
  );

  it.each(['cancelled', 'read to its end', 'broken off'])(
    'leaves no listener on a shared signal once it is %s',
    async (end) => {
      const { client, url, server } = await httpRig(events);
      const signal = await sharedSignal();
      const reader = (await open(client, url, signal))!.getReader();
      await reader.read();
      expect(listenersOn(signal)).toBe(1);

      if (end === 'cancelled') await reader.cancel();
      else {
        await server.answer(1, ({ socket }, response) =>
          end === 'broken off' ? socket.destroy() : response.end(),
        );
        await Promise.allSettled([reader.read()]);
      }
      expect(listenersOn(signal)).toBe(0);
    },
  );

  it('holds no listener on a shared signal while it is unread, and still heeds its abort', async () => {
    const { client, url, server } = await httpRig(events);
    const controller = new AbortController();
    const body = await open(client, url, await sharedSignal(controller));
    expect(listenersOn(controller.signal)).toBe(0);
    controller.abort();
    expect(await rejection(body!.getReader().read())).toMatchObject({ name: 'AbortError' });
    await server.hungUp(1);
  });

  it.each([undefined, 5000])(
    "hangs up, unread, when the call's own signal aborts, with timeout: %s",
    async (timeout) => {
      const { client, url, server } = await httpRig(events, { timeout });
      const controller = new AbortController();
      const body = await open(client, url, controller.signal);
      controller.abort();
      await server.hungUp(1);
      expect(await rejection(body!.getReader().read())).toMatchObject({ name: 'AbortError' });
    },
  );

  it('has no verdict until it ends, and is then one success', async () => {
    const { client, url, server, counts } = await httpRig(events);
    const reader = (await open(client, url))!.getReader();
    await reader.read();
    expect(counts()).toEqual({});
    await server.answer(1, (_, response) => response.end());
    expect([(await reader.read()).done, counts()]).toEqual([true, { success: 1 }]);
  });

  it('opens the circuit when it breaks off for five callers', async () => {
    const { client, url, counts } = await httpRig(cutShort(200, 'text/event-stream'));
    const ends = await inSequence(6, async () => new Response(await open(client, url)).text());
    expect(ends.map((end) => (end as Error).name)).toEqual([
      ...Array(5).fill('TypeError'),
      'BrokenCircuitError',
    ]);
    expect(counts()).toEqual({ failure: 5, refused: 1 });
  });

  it('is a failure when it breaks off after a probe has passed', async () => {
    const { client, url, probeDue, counts } = await httpRig(cutShort(200, 'text/event-stream'));
    probeDue();
    await rejection(new Response(await open(client, url)).text());
    expect(counts()).toEqual({ failure: 1 });
  });

  it.each([0, 1])('is a cancellation when its reader leaves after %i chunks', async (chunks) => {
    const classifier = new FailureClassifier({ cancellation: 'ignore' });
    const { client, url, server, counts } = await httpRig(events, { circuit: { classifier } });
    const reader = (await open(client, url))!.getReader();
    if (chunks) await reader.read();
    await reader.cancel();
    await server.hungUp(1);
    expect(counts()).toEqual({ ignored: 1 });
  });

  it.each(['its own', 'a shared'])('is a failure when %s signal times out', async (whose) => {
    const { client, url, counts } = await httpRig(events);
    const controller = new AbortController();
    if (whose === 'a shared') await sharedSignal(controller);
    const reading = new Response(await open(client, url, controller.signal)).text();
    controller.abort(new DOMException('Too late', 'TimeoutError'));
    expect(await rejection(reading)).toMatchObject({ name: 'TimeoutError' });
    expect(counts()).toEqual({ failure: 1 });
  });

  it('ends in a TimeoutError, a failure, when a read waits for idleTimeout', async () => {
    const { client, url, server, counts } = await httpRig(events, { idleTimeout: 100 });
    freezeTimers();
    const reader = (await open(client, url))!.getReader();
    await reader.read();
    const read = rejection(reader.read());
    await nextTurn();
    jest.advanceTimersByTime(100);
    expect(await read).toBeInstanceOf(TimeoutError);
    await server.hungUp(1);
    expect([counts(), jest.getTimerCount()]).toEqual([{ failure: 1 }, 0]);
  });

  it('may take longer than idleTimeout in all, and may lie unread for as long', async () => {
    const { client, url, server, counts } = await httpRig(events, { idleTimeout: 100 });
    freezeTimers();
    const reader = (await open(client, url))!.getReader();
    jest.advanceTimersByTime(1000);
    await reader.read();
    for (const send of ['write', 'write', 'end'] as const) {
      await nextTurn();
      expect(jest.getTimerCount()).toBe(0);
      const read = reader.read();
      await nextTurn();
      jest.advanceTimersByTime(99);
      await server.answer(1, (_, response) => response[send](send === 'end' ? '' : '1,'));
      await read;
    }
    await nextTurn();
    expect([counts(), jest.getTimerCount()]).toEqual([{ success: 1 }, 0]);
  });
});

describe('idleTimeout', () => {
  it.each<[string, (client: ResilientFetchClient, url: string) => Promise<unknown>]>([
    ['that fetch parses', (client, url) => client.create({ idleTimeout: 100 }).create().fetch(url)],
    ["under a call's own limit", (client, url) => client.raw(url, { idleTimeout: 100 })],
    [
      "that native's json() reads",
      async (client, url) => (await client.create({ idleTimeout: 100 }).native(url)).json(),
    ],
  ])('covers a body %s', async (_, call) => {
    const { fetch, headersIn } = watchedFetch();
    const { client, url, counts } = await httpRig(stall(), { fetch });
    freezeTimers();
    const error = rejection(call(client, url));
    await headersIn;
    jest.advanceTimersByTime(100);
    expect(await error).toBeInstanceOf(TimeoutError);
    expect(counts()).toEqual({ failure: 1 });
  });

  it('leaves a prompt body as it is, and stays out of the request', async () => {
    const transport = jest.fn(fetch);
    const { client, url, counts } = await httpRig(200, { idleTimeout: 5000, fetch: transport });
    expect(await client.fetch(url, { idleTimeout: 6000 })).toEqual({ status: 200 });
    expect(transport.mock.calls[0][1]).not.toHaveProperty('idleTimeout');
    expect(counts()).toEqual({ success: 1 });
  });
});

describe('a response that is not waited for', () => {
  it.each([
    ['a failure by its status', stall(503), 'GET', 'failure'],
    ['one with no body', 204, 'GET', 'success'],
    ['one with an empty body', answer(200, { 'content-length': 0 }, ''), 'GET', 'success'],
    ['the answer to a HEAD', 200, 'HEAD', 'success'],
  ])('is %s', async (_, reply, method, verdict) => {
    const { client, url, counts } = await httpRig(reply);
    await client.native(url, { method });
    expect(counts()).toEqual({ [verdict]: 1 });
  });

  it('is a streamed 404 that fetch throws', async () => {
    const { client, url, counts } = await httpRig(stall(404));
    await rejection(client.fetch(url, { responseType: 'stream' }));
    expect(counts()).toEqual({ success: 1 });
  });
});

describe('a body that is a Node stream, as from node-fetch,', () => {
  it("counts at the headers, and follows the caller's signal until it closes", async () => {
    const transport = (url: string, { signal }: RequestInit) =>
      new Promise((resolve) =>
        get(url, { signal: signal! }, (body) => resolve({ ok: true, status: 200, body })),
      );
    const { client, url, server, counts } = await httpRig(stall(), { fetch: transport as never });
    const controller = new AbortController();
    const signal = await sharedSignal(controller);
    const [first, second] = [
      await client.native(url, { signal }),
      await client.native(url, { signal }),
    ];
    expect(counts()).toEqual({ success: 2 });

    await server.answer(1, (_, response) => response.end('2]'));
    expect(await text(first.body as never)).toBe('[1,2]');
    const reading = rejection(text(second.body as never));
    controller.abort();
    await reading;
    await nextTurn();
    expect(listenersOn(signal)).toBe(0);
  });
});

describe('bodies that nobody reads', () => {
  it('keep a circuit closed beside a failure in every three calls', async () => {
    const { client, url, server, state } = await httpRig();
    await inSequence(60, (call) => {
      server.reply = call % 3 ? 200 : 503;
      return client.native(url);
    });
    expect([server.hits, state()]).toEqual([60, 'closed']);
  });
});

describe('native', () => {
  it('resolves to an unread response whatever its status, with no retry', async () => {
    const { client, url, server } = await httpRig(503, { retry: 3 });
    const response = await client.native(url);
    expect([response.status, await response.json(), server.hits]).toEqual([
      503,
      { status: 503 },
      1,
    ]);
  });

  it("takes the client's circuit, and none of its headers, query, method or hooks", async () => {
    const hook = jest.fn();
    const { client, url, counts } = await httpRig(echo, {
      circuit: { name: 'sdk' },
      method: 'PUT',
      headers: { authorization: 'for ofetch' },
      query: { a: 1 },
      onRequest: hook,
      onResponse: hook,
    });
    const sent = await (await client.native(url)).json();
    expect(sent).toEqual(await (await fetch(url)).json());
    expect([hook.mock.calls, counts('sdk')]).toEqual([[], { success: 1 }]);
  });

  it("does not take the client's baseURL", async () => {
    const { client, url } = await httpRig();
    const call = client.create({ baseURL: url }).native('/a');
    expect(await rejection(call)).toMatchObject({ name: 'TypeError' });
  });

  it.each([undefined, 5000])('takes a Request as init, with timeout: %s', async (timeout) => {
    const { client, url } = await httpRig(echo, { timeout });
    const incoming = new Request(`${url}/in`, { method: 'PUT', headers: { a: '1' }, body: 'b' });
    const response = await client.native(`${url}/out`, incoming);
    expect(await response.json()).toMatchObject({
      method: 'PUT',
      url: '/out',
      headers: { a: '1' },
      body: 'b',
    });
  });
});
