import { FetchError, TimeoutError } from 'ofetch-breaker';
import {
  freezeTimers,
  httpRig,
  inSequence,
  nextTurn,
  retryWait,
  watchedFetch,
} from '../support/http-rig';
import { rejection } from '../support/rejection';
import { inTurn, silence, stall } from '../support/replies';

beforeEach(freezeTimers);

describe('timeout', () => {
  const { signal } = new AbortController();

  it.each([
    ['alone', (url: string) => url, {}],
    ['beside signal', (url: string) => url, { signal }],
    ["beside a Request's signal", (url: string) => new Request(url, { signal }), {}],
  ])("%s gives ofetch's error, drops the request and is a failure", async (_, target, options) => {
    const { client, url, server, counts } = await httpRig(silence, { timeout: 50, retry: 0 });
    const call = rejection(client.fetch(target(url), options));
    await server.received(1);
    jest.advanceTimersByTime(50);

    const error = await call;
    expect(error).toBeInstanceOf(FetchError);
    expect(error.message).toContain('[TimeoutError]: The operation was aborted due to timeout');
    expect(error.cause).toMatchObject({ name: 'TimeoutError', code: 23 });
    await server.hungUp(1);
    expect([counts(), signal.aborted]).toEqual([{ failure: 1 }, false]);
  });

  it('is fresh for the attempt after a 503', async () => {
    const { client, url, server } = await httpRig(silence, { timeout: 50 });
    const ended = jest.fn();
    const call = rejection(client.fetch(url)).finally(ended);
    await server.received(1);
    jest.advanceTimersByTime(49);
    await server.answer(1, 503);
    await server.received(2);
    jest.advanceTimersByTime(49);
    await nextTurn();
    expect(ended).not.toHaveBeenCalled();
    jest.advanceTimersByTime(1);
    expect((await call).cause).toBeInstanceOf(TimeoutError);
  });

  it('does not run during the retry wait', async () => {
    const { client, url } = await httpRig(inTurn(503, 200), { timeout: 50 });
    const { retryDelay, waiting } = retryWait(1000);
    const call = client.fetch(url, { retryDelay });
    await waiting;
    jest.advanceTimersByTime(1000);
    expect(await call).toEqual({ status: 200 });
  });

  it.each(['application/json', 'text/plain', 'image/png'])('covers a body of %s', async (type) => {
    const { fetch, headersIn } = watchedFetch();
    const { client, url, counts } = await httpRig(stall(200, type), { fetch, timeout: 50 });
    const call = rejection(client.fetch(url));
    await headersIn;
    jest.advanceTimersByTime(50);
    expect(await call).toMatchObject({ name: 'TimeoutError' });
    expect(counts()).toEqual({ failure: 1 });
  });

  it('is a failure when it runs out between the headers and the first read', async () => {
    const { client, url, counts } = await httpRig(stall(), {
      timeout: 50,
      fetch: (input, init) => fetch(input, init).finally(() => jest.advanceTimersByTime(50)),
    });
    await rejection(client.fetch(url));
    expect(counts()).toEqual({ failure: 1 });
  });

  it("does not cover the user's hooks", async () => {
    const { client, url, counts } = await httpRig(200, { timeout: 50 });
    const slowHook = () => jest.advanceTimersByTime(1000);
    expect(await client.fetch(url, { onRequest: slowHook, onResponse: slowHook })).toEqual({
      status: 200,
    });
    expect(counts()).toEqual({ success: 1 });
  });

  it('is switched off for one call by 0', async () => {
    const { client, url, server } = await httpRig(silence, { timeout: 50 });
    const call = client.fetch(url, { timeout: 0 });
    await server.received(1);
    jest.advanceTimersByTime(60_000);
    await server.answer(1, 200);
    expect([await call, server.hits]).toEqual([{ status: 200 }, 1]);
  });

  it("of the client ends a native call's wait for the headers, as a failure", async () => {
    const { client, url, server, counts } = await httpRig(silence, { timeout: 50 });
    const call = rejection(client.native(url, { signal }));
    await server.received(1);
    jest.advanceTimersByTime(50);
    expect(await call).toBeInstanceOf(TimeoutError);
    expect([server.hits, counts()]).toEqual([1, { failure: 1 }]);
  });
});

describe('slowCallDuration', () => {
  const circuit = { slowCallDuration: 1000, threshold: 2 };

  it.each(['fetch', 'native'] as const)(
    'opens on %s calls that still hang, whose callers get their results',
    async (method) => {
      const { client, url, server, clock, registry, counts } = await httpRig(silence, { circuit });
      const hanging = [client[method](url), client[method](url)];
      await server.received(2);
      expect(jest.getTimerCount()).toBe(0);
      clock.advance(1000);
      expect(await rejection(client[method](url))).toMatchObject({ code: 'ERR_CIRCUIT_OPEN' });

      await Promise.all([server.answer(1, 200), server.answer(2, 200)]);
      expect(await Promise.all(hanging)).toMatchObject([{ status: 200 }, { status: 200 }]);
      expect(counts()).toEqual({ failure: 2, refused: 1 });
      expect(registry.get(url)?.lastHandled).toContain('TimeoutError');
    },
  );

  it.each([
    [999, 'success'],
    [1000, 'failure'],
  ])('counts a call whose retry took %i ms as a %s', async (ms, verdict) => {
    const { client, url, server, clock, counts } = await httpRig(inTurn(503, silence), { circuit });
    const call = client.fetch(url, { fallback: () => 'unused' });
    await server.received(2);
    clock.advance(ms);
    await server.answer(2, 200);
    expect([await call, counts()]).toEqual([{ status: 200 }, { [verdict]: 1 }]);
  });

  it('fails a probe that is as slow', async () => {
    const { client, url, server, clock, probeDue, state } = await httpRig(silence, { circuit });
    probeDue();
    const probe = client.fetch(url);
    clock.advance(2000);
    await server.answer(1, 200);
    expect([await probe, state()]).toEqual([{ status: 200 }, 'open']);
  });

  it('spares a stream whose headers came in time', async () => {
    const { client, url, server, clock, counts } = await httpRig(stall(), { circuit });
    const reading = (await client.native(url)).text();
    clock.advance(2000);
    await server.answer(1, (_, response) => response.end());
    await reading;
    expect(counts()).toEqual({ success: 1 });
  });
});

describe.each([1000, 'auto'] as const)('with slowCallDuration: %s', (slowCallDuration) => {
  const CALLS = 10;

  /** Holds many calls in one place for two minutes, while further calls give the circuit a chance to notice. */
  async function heldIn(reply: number, hold: (wait: () => Promise<void>) => object) {
    const rig = await httpRig(200, { circuit: { slowCallDuration } });
    await inSequence(5, () => rig.client.fetch(rig.url));
    rig.server.reply = reply;
    let held = 0;
    let release!: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    const options = hold(() => (held++, released));
    const calls = Array.from({ length: CALLS }, () => rig.client.fetch(rig.url, options));
    while (held < CALLS) await nextTurn();
    await nextTurn();
    const availability: unknown[] = [];
    for (let step = 0; step < 4; step++) {
      rig.clock.advance(30_000);
      availability.push(rig.registry.get(rig.url)?.available);
    }
    rig.server.reply = 200;
    release();
    jest.advanceTimersByTime(120_000);
    await Promise.all(calls);
    return { availability, counts: rig.counts() };
  }

  it.each<[string, number, (wait: () => Promise<void>) => object]>([
    ['onResponse', 200, (wait) => ({ onResponse: wait })],
    ['onResponseError', 503, (wait) => ({ onResponseError: wait })],
    ['retryDelay', 503, (wait) => ({ retryDelay: () => (wait(), 120_000) })],
  ])("the time in %s is the caller's own", async (_, reply, hold) => {
    expect(await heldIn(reply, hold)).toEqual({
      availability: [true, true, true, true],
      counts: { success: 5 + CALLS },
    });
  });
});
