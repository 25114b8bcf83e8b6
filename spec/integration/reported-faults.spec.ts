import { BrokenCircuitError, CircuitBroken } from 'ofetch-breaker';
import { freezeTimers, httpRig, inSequence, listenersOn } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { inTurn, respond, silence } from '../support/replies';

const times = <T>(count: number, make: () => T) => Array.from({ length: count }, make);

describe('a call sent before the circuit opened', () => {
  it('succeeds during the probe: the circuit stays half-open', async () => {
    const { client, url, server, probeDue, state } = await httpRig(silence);
    const early = client.fetch(url);
    await server.received(1);
    probeDue();
    const probe = client.fetch(url);
    await server.answer(1, 200);
    await early;
    expect(state()).toBe('half-open');
    await server.answer(2, 200);
    await probe;
    expect(state()).toBe('closed');
  });

  it('fails after the close: the circuit stays closed', async () => {
    const { client, url, server, registry, probeDue } = await httpRig(inTurn(silence, 200), {
      retry: 0,
      circuit: { threshold: 1 },
    });
    const early = rejection(client.fetch(url));
    await server.received(1);
    probeDue();
    await client.fetch(url);
    await server.answer(1, 503);
    await early;
    expect(registry.get(url)?.snapshot()).toMatchObject({ state: 'closed', failures: 0 });
  });
});

describe('an outage', () => {
  it('that fails 100 calls in flight opens once, and the break runs from then', async () => {
    const onOpened = jest.fn();
    const { client, url, server, clock } = await httpRig(silence, {
      retry: 0,
      circuit: { threshold: 5, breakDuration: 5000, onOpened },
    });
    const opened = new Promise((resolve) => onOpened.mockImplementation(resolve));
    const calls = times(100, () => rejection(client.fetch(url)));
    for (let nth = 1; nth <= 50; nth++) await server.answer(nth, 503);
    await opened;
    clock.advance(2000);
    for (let nth = 51; nth <= 100; nth++) await server.answer(nth, 503);
    await Promise.all(calls);

    expect(onOpened).toHaveBeenCalledTimes(1);
    expect(await rejection(client.fetch(url))).toMatchObject({ retryAfter: 3000 });
  });

  it('trips as fast as the one before, whose break refused 10,000 calls', async () => {
    const { client, url, server, clock, counts } = await httpRig(500, {
      retry: 0,
      circuit: { threshold: 5, breakDuration: 5000 },
    });
    async function requestsOfOutage(calls: number) {
      const before = server.hits;
      server.reply = 500;
      await inSequence(calls, () => client.fetch(url));
      return server.hits - before;
    }
    expect(await requestsOfOutage(10_005)).toBe(5);
    expect(counts().refused).toBe(10_000);
    server.reply = 200;
    clock.advance(5000);
    await client.fetch(url);
    expect(await requestsOfOutage(20)).toBe(5);
  });

  it('of one endpoint with 15% of the traffic does not cut off the others', async () => {
    const { client, url, clock, counts } = await httpRig((request, response) =>
      respond(request.url === '/broken' ? 500 : 200, request, response),
    );
    // Three in a row out of every twenty, at fifty calls a second.
    await inSequence(600, (call) => {
      clock.advance(20);
      return client.fetch(call % 20 < 3 ? `${url}/broken` : url);
    });
    const { success, failure, refused } = counts();
    expect([success, failure + refused]).toEqual([510, 90]);
  });
});

describe('a probe', () => {
  it('that never returns lets another go after probeTimeout', async () => {
    const { client, url, server, clock, probeDue, state } = await httpRig(inTurn(silence, 200));
    probeDue();
    const hung = rejection(client.fetch(url));
    await server.received(1);
    clock.advance(29_999);
    expect(await rejection(client.fetch(url))).toMatchObject({ retryAfter: 1 });
    clock.advance(1);
    await client.fetch(url);
    await server.stop();
    await hung;
    expect(state()).toBe('closed');
  });

  it('that takes longer than probeTimeout, as all do, still closes the circuit', async () => {
    const { client, url, server, clock, probeDue, state } = await httpRig(silence);
    probeDue();
    const first = client.fetch(url);
    await server.received(1);
    clock.advance(30_000);
    const second = client.fetch(url);
    await server.received(2);
    await server.answer(1, 200);
    await first;
    expect(state()).toBe('closed');
    await server.answer(2, 200);
    await second;
  });
});

describe('the count', () => {
  it('of 100 404s in a row leaves the circuit closed, and no fallback runs', async () => {
    const { client, url, state, counts } = await httpRig(404);
    const fallback = jest.fn();
    await inSequence(100, () => client.fetch(url, { fallback }));
    expect([state(), counts(), fallback.mock.calls]).toEqual(['closed', { success: 100 }, []]);
  });

  it('of 100 503s under ignoreResponseError opens it', async () => {
    const { client, url, state, counts } = await httpRig(503, { ignoreResponseError: true });
    await inSequence(100, () => client.fetch(url));
    expect([state(), counts()]).toEqual(['open', { failure: 5, refused: 95 }]);
  });

  it.each(['onRequest', 'onResponse', 'onResponseError'])(
    'includes a call that passes its own %s',
    async (name) => {
      const { client, url, state } = await httpRig(503, { retry: 0, circuit: { threshold: 1 } });
      const hook = jest.fn();
      await rejection(client.fetch(url, { [name]: hook }));
      expect([state(), hook.mock.calls.length]).toEqual(['open', 1]);
    },
  );

  it('of timeout: 50, retry: 2 on a silent server is three requests and one failure', async () => {
    const { client, url, server, counts } = await httpRig(silence);
    freezeTimers();
    const call = rejection(client.fetch(url, { timeout: 50, retry: 2 }));
    for (const nth of [1, 2, 3]) {
      await server.received(nth);
      jest.advanceTimersByTime(50);
    }
    expect(await call).toMatchObject({ cause: { name: 'TimeoutError' } });
    expect([server.hits, counts()]).toEqual([3, { failure: 1 }]);
  });

  it('is kept when a client is made for each request', async () => {
    const { client, url, server } = await httpRig(500, { retry: 0 });
    const ends = await inSequence(10, (call) =>
      client.create({ headers: { 'x-call': `${call}` }, circuit: { threshold: 3 } }).fetch(url),
    );
    expect([server.hits, ends[9]]).toEqual([3, expect.any(BrokenCircuitError)]);
  });
});

describe('the caller', () => {
  it('gets its result though a success listener throws', async () => {
    const { client, url, registry } = await httpRig();
    const errors = jest.fn();
    registry.on('error', errors);
    registry.on('settled', () => {
      throw new Error('broken dashboard');
    });
    expect(await client.fetch(url)).toEqual({ status: 200 });
    expect(errors.mock.calls).toMatchObject([[{ error: { message: 'broken dashboard' } }]]);
  });

  it("of a decorated method keeps its fallback when the origin's circuit opens first", async () => {
    const { client, url, registry, state } = await httpRig(503, { circuit: { threshold: 2 } });
    class Rates {
      @CircuitBroken({ registry, threshold: 10, fallback: () => 'stale' })
      async quote(): Promise<string> {
        return client.fetch(url);
      }
    }
    expect(await inSequence(30, () => new Rates().quote())).toEqual(Array(30).fill('stale'));
    expect([state(), state('Rates.quote')]).toEqual(['open', 'closed']);
  });
});

describe('one signal shared by 1,000 calls at once', () => {
  it('has two listeners at most, too few for a warning, and none of ours afterwards', async () => {
    // Fifty requests at a time reach the socket, to stay within any limit on open files.
    const lanes = times(50, async () => new Response());
    const listeners = new Set<number>();
    const { signal } = new AbortController();
    let sent = 0;
    const { client, url, counts } = await httpRig(200, {
      fetch(input, init) {
        listeners.add(listenersOn(signal));
        const lane = sent++ % lanes.length;
        return (lanes[lane] = lanes[lane].then(() => fetch(input, init)));
      },
    });
    await Promise.all(times(1000, () => client.fetch(url, { signal })));
    expect(Math.max(...listeners)).toBeLessThanOrEqual(2);
    // The first call's is `fetch`'s own, which goes at a collection.
    expect(listenersOn(signal)).toBeLessThanOrEqual(1);
    expect(counts()).toEqual({ success: 1000 });
  });

  it('ends them all when it aborts', async () => {
    const { client, url, counts } = await httpRig(silence);
    const controller = new AbortController();
    const calls = times(1000, () => rejection(client.fetch(url, { signal: controller.signal })));
    controller.abort('shutdown');
    const causes = (await Promise.all(calls)).map((error) => error.cause);
    expect(causes).toEqual(Array(1000).fill('shutdown'));
    expect([listenersOn(controller.signal), counts()]).toEqual([0, { success: 1000 }]);
  });
});
