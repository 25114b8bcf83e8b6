import { FailureClassifier, FetchError } from 'ofetch-breaker';
import {
  freezeTimers,
  httpRig,
  listenersOn,
  retryWait,
  sharedSignal,
  watchedFetch,
} from '../support/http-rig';
import { rejection } from '../support/rejection';
import { reset, silence, stall } from '../support/replies';

const REASONS: [string, unknown][] = [
  ['no reason', undefined],
  ['an error', new Error('user left')],
  ['a string', 'user left'],
];

beforeEach(freezeTimers);

describe('an abort', () => {
  it.each(REASONS)('with %s is never retried, and is not a failure', async (_, reason) => {
    const { client, url, server, counts } = await httpRig(silence, { retry: 3, timeout: 1000 });
    const controller = new AbortController();
    const onRequestError = jest.fn();
    const call = rejection(client.fetch(url, { signal: controller.signal, onRequestError }));
    await server.received(1);
    controller.abort(reason);

    const error = await call;
    expect(error).toBeInstanceOf(FetchError);
    expect(error.cause).toBe(controller.signal.reason);
    expect(onRequestError).toHaveBeenCalledTimes(1);
    await server.hungUp(1);
    expect([server.hits, counts(), jest.getTimerCount()]).toEqual([1, { success: 1 }, 0]);
  });

  it.each(REASONS)('with %s reaches the caller of native as the reason', async (_, reason) => {
    const { client, url, server, counts } = await httpRig(silence);
    const controller = new AbortController();
    const call = rejection(client.native(url, { signal: controller.signal }));
    await server.received(1);
    controller.abort(reason);
    expect(await call).toBe(controller.signal.reason);
    expect(counts()).toEqual({ success: 1 });
  });

  it.each([undefined, 1000])("of a Request's signal works with timeout: %s", async (timeout) => {
    const { client, url, server, counts } = await httpRig(silence, { timeout });
    const controller = new AbortController();
    const call = rejection(client.fetch(new Request(url, { signal: controller.signal })));
    await server.received(1);
    controller.abort('user left');
    expect((await call).cause).toBe('user left');
    expect([server.hits, counts()]).toEqual([1, { success: 1 }]);
  });

  it('while the body is read ends the call, and is not a failure', async () => {
    const { fetch, headersIn } = watchedFetch();
    const { client, url, counts } = await httpRig(stall(), { fetch });
    const controller = new AbortController();
    const call = rejection(client.fetch(url, { signal: await sharedSignal(controller) }));
    await headersIn;
    controller.abort();
    expect(await call).toMatchObject({ name: 'AbortError' });
    expect([counts(), listenersOn(controller.signal)]).toEqual([{ success: 1 }, 0]);
  });

  it("by a custom fetch's own signal is not retried, and is not a failure", async () => {
    const transport = jest.fn((input) => fetch(input, { signal: AbortSignal.abort() }));
    const { client, url, counts } = await httpRig(200, { fetch: transport });
    expect(await rejection(client.fetch(url))).toMatchObject({ cause: { name: 'AbortError' } });
    expect([transport.mock.calls.length, counts()]).toEqual([1, { success: 1 }]);
  });

  it.each(['fetch', 'native'] as const)('by AbortSignal.timeout fails %s', async (method) => {
    const { client, url, counts } = await httpRig(silence);
    await rejection(client[method](url, { signal: AbortSignal.timeout(1) }));
    expect(counts()).toEqual({ failure: 1 });
  });

  it("gets the verdict that the classifier's cancellation names", async () => {
    const classifier = new FailureClassifier({ cancellation: 'ignore' });
    const { client, url, server, probeDue, state } = await httpRig(silence, {
      circuit: { classifier },
    });
    const controller = new AbortController();
    probeDue();
    const probe = rejection(client.fetch(url, { signal: controller.signal }));
    await server.received(1);
    controller.abort();
    await probe;
    expect(state()).toBe('half-open');
    server.reply = 200;
    expect(await client.fetch(url)).toEqual({ status: 200 });
  });
});

describe('an abort during the retry wait', () => {
  async function abortedInWait(
    reply: Parameters<typeof httpRig>[0],
    reason: unknown,
    options = {},
  ) {
    const rig = await httpRig(reply, { retry: 3 });
    const controller = new AbortController();
    const signal = await sharedSignal(controller);
    const { retryDelay, waiting } = retryWait(60_000);
    const call = rig.client.fetch(rig.url, { signal, retryDelay, ...options });
    await waiting;
    controller.abort(reason);
    return { ...rig, call, signal };
  }

  it('ends the wait, and leaves no timer or listener', async () => {
    const { call, server, signal } = await abortedInWait(503, 'user left');
    expect(await rejection(call)).toMatchObject({ name: 'FetchError', cause: 'user left' });
    expect([server.hits, jest.getTimerCount(), listenersOn(signal)]).toEqual([1, 0, 0]);
  });

  it.each([
    ['a 503', 503],
    ['a network error', reset],
  ])('leaves %s standing as a failure', async (_, reply) => {
    const { call, counts } = await abortedInWait(reply, 'user left');
    await rejection(call);
    expect(counts()).toEqual({ failure: 1 });
  });

  it('is a cancellation, which no fallback answers', async () => {
    const { call } = await abortedInWait(503, 'user left', { fallback: () => 'stale' });
    expect(await rejection(call)).toMatchObject({ cause: 'user left' });
  });

  it("is answered by the fallback when it is the signal's own timeout", async () => {
    const timedOut = new DOMException('Too late', 'TimeoutError');
    const { call } = await abortedInWait(503, timedOut, { fallback: () => 'stale' });
    expect(await call).toBe('stale');
  });
});

describe("a caller's signal", () => {
  it.each(['fetch', 'native'] as const)(
    'is passed on by its first %s, and followed by later ones',
    async (method) => {
      const transport = jest.fn<Promise<Response>, Parameters<typeof fetch>>(
        async () => new Response(),
      );
      const { client, url } = await httpRig(200, { fetch: transport });
      const { signal } = new AbortController();
      for (let call = 0; call < 3; call++) await client[method](url, { signal });
      expect(transport.mock.calls.map(([, init]) => init?.signal === signal)).toEqual([
        true,
        false,
        false,
      ]);
    },
  );

  it('that many calls share ends them all, with one listener on it and few on any other', async () => {
    const transport = jest.fn(fetch);
    const { client, url, server } = await httpRig(silence, { fetch: transport });
    const controller = new AbortController();
    const signal = await sharedSignal(controller);
    const calls = Array.from({ length: 25 }, () => rejection(client.native(url, { signal })));
    await server.received(25);
    const sent = transport.mock.calls.map(([, init]) => listenersOn(init!.signal!));
    expect([listenersOn(signal), Math.max(...sent)]).toEqual([1, 10]);
    controller.abort('user left');
    expect([await Promise.all(calls), listenersOn(signal)]).toEqual([
      Array(25).fill('user left'),
      0,
    ]);
  });

  it("is heeded where a listener's `this` is not the signal, as on old workerd", async () => {
    const { client, url, server } = await httpRig(silence, { timeout: 1000 });
    const controller = new AbortController();
    const { signal } = controller;
    const listen = signal.addEventListener.bind(signal);
    signal.addEventListener = (type: string, listener: never) =>
      listen(type, (event) => (listener as EventListener)(event));
    const call = rejection(client.native(url, { signal }));
    await server.received(1);
    controller.abort('user left');
    expect(await call).toBe('user left');
  });

  it.each([
    ['fetch', { name: 'FetchError', cause: 'user left' }],
    ['native', 'user left'],
  ] as const)("ends the wait of %s for a probe's verdict", async (method, expected) => {
    const { client, url, server, clock, counts } = await httpRig(503, { retry: 0 });
    for (let call = 0; call < 5; call++) await rejection(client.fetch(url));
    server.reply = silence;
    clock.advance(10_000);
    const probe = client.fetch(url);
    const controller = new AbortController();
    const waiting = rejection(client[method](url, { signal: controller.signal }));
    controller.abort('user left');
    expect([await waiting]).toMatchObject([expected]);
    await server.answer(6, 200);
    await probe;
    expect([server.hits, counts()]).toEqual([6, { failure: 5, success: 1 }]);
  });
});

describe('a signal that has aborted already', () => {
  const signal = AbortSignal.abort('user left');

  it("gives ofetch's error, sends nothing and takes no permit", async () => {
    const { client, url, server, probeDue, counts, state } = await httpRig();
    probeDue();
    const error = await rejection(client.fetch(url, { signal, fallback: () => 'stale' }));
    expect(error).toMatchObject({ name: 'FetchError', cause: 'user left' });
    expect([server.hits, counts(), state()]).toEqual([0, {}, 'open']);
  });

  it('makes native reject with its reason, open circuit or not', async () => {
    const { client, url, open, counts } = await httpRig();
    expect(await rejection(client.native(url, { signal }))).toBe('user left');
    open();
    expect(await rejection(client.native(new Request(url, { signal })))).toBe('user left');
    expect(counts()).toEqual({});
  });

  it('in a Request is switched off by signal: null, as in fetch', async () => {
    const { client, url } = await httpRig(200, { timeout: 1000 });
    const response = await client.native(new Request(url, { signal }), { signal: null });
    expect(response.status).toBe(200);
  });
});
