import type { ResilientFetchClient } from 'ofetch-breaker';
import { freezeTimers, httpRig, listenersOn } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { echo, stall } from '../support/replies';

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
    'leaves no listener once it is %s',
    async (end) => {
      const { client, url, server } = await httpRig(events);
      const { signal } = new AbortController();
      const body = await open(client, url, signal);
      expect(listenersOn(signal)).toBe(1);

      if (end === 'cancelled') await body?.cancel();
      else {
        const reading = Promise.allSettled([new Response(body).text()]);
        await server.answer(1, ({ socket }, response) =>
          end === 'broken off' ? socket.destroy() : response.end(),
        );
        await reading;
      }
      expect(listenersOn(signal)).toBe(0);
    },
  );

  it('counts for nothing when it breaks off', async () => {
    const { client, url, server, counts } = await httpRig(events);
    const reading = new Response(await open(client, url)).text();
    await server.answer(1, ({ socket }) => socket.destroy());
    await rejection(reading);
    expect(counts()).toEqual({ success: 1 });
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
