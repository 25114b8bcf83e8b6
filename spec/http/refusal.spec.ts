import {
  BrokenCircuitError,
  IsolatedCircuitError,
  ManualControl,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { freezeTimers, httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { inTurn, silence } from '../support/replies';
import { TestServer } from '../support/test-server';

describe.each(['fetch', 'raw', 'native'] as const)('%s', (method) => {
  it('rejects with the refusal itself while the circuit is open, and sends nothing', async () => {
    const { client, url, server, clock, open, counts } = await httpRig();
    open();
    clock.advance(1200);
    const error = await rejection(client[method](`${url}/a`));
    expect(error).toBeInstanceOf(BrokenCircuitError);
    expect(error).toMatchObject({ code: 'ERR_CIRCUIT_OPEN', circuit: url, retryAfter: 3800 });
    expect([server.hits, counts()]).toEqual([0, { refused: 1 }]);
  });

  it("is refused for a future origin by the client's isolated control", async () => {
    const manualControl = new ManualControl();
    const { client, url, server } = await httpRig(200, { circuit: { manualControl } });
    manualControl.isolate();
    expect(await rejection(client[method](url))).toBeInstanceOf(IsolatedCircuitError);
    manualControl.close();
    await client[method](url);
    expect(server.hits).toBe(1);
  });

  it('sends one probe, refuses other calls meanwhile, and closes on its success', async () => {
    const { client, url, server, probeDue, state } = await httpRig(silence);
    probeDue();
    const probe = client[method](url);
    expect(await rejection(client[method](url))).toBeInstanceOf(BrokenCircuitError);
    expect(state()).toBe('half-open');
    await server.answer(1, 200);
    await probe;
    expect([server.hits, state()]).toEqual([1, 'closed']);
  });
});

describe('a refusal', () => {
  it('comes with no retry, no retry wait and no hook but onRequest', async () => {
    const { client, url, open, counts } = await httpRig();
    const [onRequest, other] = [jest.fn(), jest.fn()];
    open();
    freezeTimers();
    const call = client.fetch(url, {
      retry: 3,
      retryDelay: other,
      timeout: 1000,
      onRequest,
      onRequestError: other,
      onResponse: other,
      onResponseError: other,
      parseResponse: other,
    });
    expect(await rejection(call)).toBeInstanceOf(BrokenCircuitError);
    expect(onRequest).toHaveBeenCalledTimes(1);
    expect(other).not.toHaveBeenCalled();
    expect([counts(), jest.getTimerCount()]).toEqual([{ refused: 1 }, 0]);
  });

  it('is thrown under ignoreResponseError too', async () => {
    const { client, url, open } = await httpRig(200, { ignoreResponseError: true });
    open();
    expect(await rejection(client.raw(url))).toBeInstanceOf(BrokenCircuitError);
  });

  it("by another client's native, used as the transport, passes through as neither", async () => {
    const inner = await httpRig();
    inner.open();
    const outer = new ResilientFetchClient({ fetch: inner.client.native });
    expect(await rejection(outer.fetch(inner.url))).toBeInstanceOf(BrokenCircuitError);
    expect(inner.counts()).toEqual({ refused: 1 });
    expect(outer.registry.get(inner.url)?.snapshot().totals).toMatchObject({ ignored: 1 });
  });
});

describe('a probe', () => {
  it.each([
    [503, 'open'],
    [409, 'closed'],
  ])('that gets %i is exactly one request, and leaves the circuit %s', async (status, after) => {
    const { client, url, server, probeDue, state } = await httpRig(status);
    probeDue();
    const retryDelay = jest.fn();
    expect(await rejection(client.fetch(url, { retry: 3, retryDelay }))).toMatchObject({ status });
    expect([server.hits, state()]).toEqual([1, after]);
    expect(retryDelay).not.toHaveBeenCalled();
  });

  it('settles before its hooks, so that they can call the same origin', async () => {
    const { client, url, probeDue, counts } = await httpRig(inTurn(401, 200));
    probeDue();
    let token: unknown;
    const onResponseError = async () => void (token = await client.fetch(`${url}/token`));
    await rejection(client.fetch(url, { onResponseError }));
    expect([token, counts()]).toEqual([{ status: 200 }, { success: 2 }]);
  });

  it('is not held up by an onRequest hook that calls the same origin', async () => {
    const { client, url, probeDue, state } = await httpRig();
    probeDue();
    await client.fetch(url, { onRequest: () => client.fetch(`${url}/token`) });
    expect(state()).toBe('closed');
  });

  it('is one of successThreshold in a row', async () => {
    const { client, url, probeDue, state } = await httpRig(200, {
      circuit: { successThreshold: 3 },
    });
    probeDue();
    const states = await inSequence(3, () => client.fetch(url).then(() => state()));
    expect(states).toEqual(['half-open', 'half-open', 'closed']);
  });
});

describe('circuit: false', () => {
  it('sends through an open or isolated circuit, retries included, and counts nothing', async () => {
    const { client, url, registry, open, counts, state } = await httpRig(inTurn(503, 200));
    open();
    expect(await client.fetch(url, { circuit: false })).toEqual({ status: 200 });
    registry.circuit(url).isolate();
    expect((await client.raw(url, { circuit: false })).status).toBe(200);
    expect([counts(), state()]).toEqual([{}, 'isolated']);
  });

  it('makes no circuit and asks for no name', async () => {
    const name = jest.fn();
    const { client, url, names } = await httpRig(200, { circuit: { name } });
    await client.fetch(url, { circuit: false });
    expect([names(), name.mock.calls]).toEqual([[], []]);
  });
});

describe('observeOnly', () => {
  const circuit = { observeOnly: true, threshold: 1 };

  it.each(['fetch', 'native'] as const)(
    'lets %s run, reported as refused and adding no evidence',
    async (method) => {
      const { client, url, server, registry, counts, state } = await httpRig(500, {
        circuit,
        retry: 0,
      });
      const refused = jest.fn();
      registry.on('refused', refused);
      await inSequence(3, () => client[method](url));
      expect([server.hits, state(), counts()]).toEqual([3, 'open', { failure: 1, refused: 2 }]);
      expect(refused).toHaveBeenCalledTimes(2);
    },
  );

  it.each(['open', 'probeDue'] as const)('cuts no retry after %s', async (prepare) => {
    const rig = await httpRig(inTurn(503, 503, 200), { circuit });
    rig[prepare]();
    expect(await rig.client.fetch(rig.url, { retry: 2 })).toEqual({ status: 200 });
    expect(Object.values(rig.counts())).toEqual([1]);
  });

  it('gives a fallback the real error, and only if there is one', async () => {
    const { client, url, open } = await httpRig(inTurn(200, 503), { circuit });
    open();
    const ends = await inSequence(2, () => client.fetch(url, { fallback: (error) => error }));
    expect(ends).toMatchObject([{ status: 200 }, { name: 'FetchError', status: 503 }]);
  });

  it('is still refused by isolation', async () => {
    const { client, url, registry } = await httpRig(200, { circuit });
    registry.circuit(url).isolate();
    expect(await rejection(client.fetch(url))).toBeInstanceOf(IsolatedCircuitError);
  });

  it("is the caller's own: another client of the circuit is refused", async () => {
    const { client, registry } = await httpRig(200, { circuit });
    const { url } = await TestServer.start(503);
    await rejection(client.fetch(url));
    const strict = new ResilientFetchClient({ registry });
    expect(await rejection(strict.fetch(url))).toBeInstanceOf(BrokenCircuitError);
  });
});
