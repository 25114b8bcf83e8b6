import { Readable } from 'node:stream';
import {
  freezeTimers,
  httpRig,
  listenersOn,
  sharedSignal,
  watchedFetch,
} from '../support/http-rig';
import { rejection } from '../support/rejection';
import { answer, cutShort, reset, stall, type Reply } from '../support/replies';

const TIMEOUT = 1000;

describe.each([
  ['an ordinary call', false],
  ['a probe', true],
])('%s with a timeout and a signal', (_, isProbe) => {
  async function faulty(reply: Reply) {
    const { fetch, headersIn } = watchedFetch();
    const rig = await httpRig(reply, { fetch, timeout: TIMEOUT });
    const signal = await sharedSignal();
    if (isProbe) rig.probeDue();
    freezeTimers();
    const aftermath = () => ({
      counts: rig.counts(),
      state: rig.state(),
      timers: jest.getTimerCount(),
      listeners: listenersOn(signal),
    });
    return { ...rig, signal, headersIn, aftermath };
  }

  /** A probe that kept its lease would leave the circuit half-open. */
  const ONE_FAILURE = {
    counts: { failure: 1 },
    state: isProbe ? 'open' : 'closed',
    timers: 0,
    listeners: 0,
  };

  describe.each(['fetch', 'native'] as const)('through %s is one failure on', (method) => {
    it('a refused connection', async () => {
      const { client, url, server, signal, registry, aftermath } = await faulty(200);
      await server.stop();
      await rejection(client[method](url, { signal }));
      expect(aftermath()).toEqual(ONE_FAILURE);
      expect(registry.get(url)?.lastHandled).toContain('ECONNREFUSED');
    });

    it.each<[string, Reply]>([
      ['a reset', reset],
      ['a close with no answer', ({ socket }) => socket.end()],
      ['an answer that is not HTTP', ({ socket }) => socket.end('220 ready\r\n')],
      ['headers cut short', ({ socket }) => socket.end('HTTP/1.1 200 OK\r\ncontent-')],
      ['a redirect loop', answer(302, { location: '/again' })],
      ['a redirect to a malformed URL', answer(302, { location: 'http://[' })],
    ])('%s', async (_, reply) => {
      const { client, url, signal, aftermath } = await faulty(reply);
      await rejection(client[method](url, { signal }));
      expect(aftermath()).toEqual(ONE_FAILURE);
    });

    it.each([
      ['Node', (upload: Readable) => upload],
      ['web', (upload: Readable) => Readable.toWeb(upload)],
    ])('a reset in the middle of a %s upload stream', async (_, convert) => {
      const { client, url, signal, aftermath } = await faulty((request, response) =>
        request.once('data', () => reset(request, response)),
      );
      const upload = new Readable({ read: () => undefined });
      upload.push('the first part');
      const init = {
        method: 'PUT',
        body: convert(upload) as never,
        duplex: 'half' as const,
        signal,
      };
      await rejection(client[method](url, init));
      expect(aftermath()).toEqual(ONE_FAILURE);
    });
  });

  it.each<[string, Reply]>([
    ['a JSON body cut short', cutShort()],
    ['a binary body cut short', cutShort(200, 'image/png')],
    ['the body of a 404 cut short', cutShort(404)],
    ['a body that does not inflate', answer(200, { 'content-encoding': 'gzip' }, 'not gzip')],
  ])('is one failure on %s, with no retry and no hook', async (_, reply) => {
    const { client, url, server, signal, aftermath } = await faulty(reply);
    const hook = jest.fn();
    await rejection(client.fetch(url, { signal, onResponse: hook, onRequestError: hook }));
    expect(aftermath()).toEqual(ONE_FAILURE);
    expect([server.hits, hook.mock.calls]).toEqual([1, []]);
  });

  it('is one failure on headers and then silence, and hangs up', async () => {
    const { client, url, server, signal, headersIn, aftermath } = await faulty(stall());
    const call = rejection(client.fetch(url, { signal }));
    await headersIn;
    jest.advanceTimersByTime(TIMEOUT);
    await call;
    await server.hungUp(1);
    expect(aftermath()).toEqual(ONE_FAILURE);
  });

  it('is one success on a stream cancelled half way, and hangs up', async () => {
    const { client, url, server, signal, aftermath } = await faulty(stall());
    const reader = (await client.fetch(url, { signal, responseType: 'stream' })).getReader();
    await reader.read();
    await reader.cancel();
    await server.hungUp(1);
    expect(aftermath()).toEqual({
      counts: { success: 1 },
      state: 'closed',
      timers: 0,
      listeners: 0,
    });
  });
});
