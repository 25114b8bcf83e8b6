import {
  CircuitOptionsError,
  CircuitStateProvider,
  IsolatedCircuitError,
  ManualClock,
  ManualControl,
  ResilientFetchClient,
} from 'ofetch-breaker';
import { httpRig, inSequence } from '../support/http-rig';
import { rejection } from '../support/rejection';
import { inTurn, silence } from '../support/replies';

describe('each option comes from the last layer that names it', () => {
  it.each([
    ['the registry', 1, 100],
    ['the circuit', 2, 200],
    ['the client', 3, 300],
    ['the call', 4, 400],
  ])('%s', async (_, depth, expected) => {
    const layer = (level: number) => ({ breakDuration: level <= depth ? level * 100 : undefined });
    const { client, url, registry } = await httpRig(
      500,
      { circuit: layer(3) },
      { circuit: { threshold: 1, ...layer(1) } },
    );
    registry.circuit(url, layer(2));
    await rejection(client.fetch(url, { circuit: layer(4) }));
    expect(registry.get(url)?.snapshot().retryAfter).toBe(expected);
  });

  it("so a call's options end with the call", async () => {
    const { client, url, state } = await httpRig(inTurn(200, 500));
    await client.fetch(url, { circuit: { threshold: 1 } });
    await rejection(client.fetch(url));
    expect(state()).toBe('closed');
  });

  it("so a call's breakDuration is not that of a later open()", async () => {
    const { client, url, registry } = await httpRig(200, { circuit: { breakDuration: 300 } });
    await client.fetch(url, { circuit: { breakDuration: 1 } });
    registry.get(url)?.open();
    expect(registry.get(url)?.snapshot().retryAfter).toBe(300);
  });

  it("so a call's observeOnly leaves an open circuit unavailable", async () => {
    const { client, url, registry, open } = await httpRig();
    open();
    await client.fetch(url, { circuit: { observeOnly: true } });
    expect(registry.get(url)).toMatchObject({ available: false, options: { observeOnly: false } });
  });

  it('so configure() reaches a client that exists', async () => {
    const { client, url, registry, state } = await httpRig(500, { circuit: { breakDuration: 9 } });
    await rejection(client.fetch(url));
    registry.configure({ threshold: 2 });
    await rejection(client.fetch(url));
    expect(state()).toBe('open');
  });
});

describe('two clients of one circuit', () => {
  it('share its evidence, and each is judged by its own options and told by its own callbacks', async () => {
    const [lenientOpened, strictOpened] = [jest.fn(), jest.fn()];
    const { client, url, state } = await httpRig(500, {
      circuit: { threshold: 10, onOpened: lenientOpened },
    });
    const strict = client.create({ circuit: { threshold: 3, onOpened: strictOpened } });
    await inSequence(4, () => client.fetch(url));
    expect(state()).toBe('closed');
    await rejection(strict.fetch(url));

    expect(lenientOpened).not.toHaveBeenCalled();
    expect(strictOpened.mock.calls).toMatchObject([
      [{ context: { name: url }, outcome: { type: 'result' }, manual: false }],
    ]);
  });

  it("keep their own options though the other's call came in between", async () => {
    const { client, url, server, state } = await httpRig(inTurn(silence, 200), { retry: 0 });
    const first = rejection(client.create({ circuit: { threshold: 1 } }).fetch(url));
    await server.received(1);
    await client.create({ circuit: { threshold: 10 } }).fetch(url);
    await server.answer(1, 500);
    await first;
    expect(state()).toBe('open');
  });

  it('leave a transition by hand to the latest caller', async () => {
    const heard: string[] = [];
    const { client, url, registry } = await httpRig();
    for (const who of ['first', 'second']) {
      await client.create({ circuit: { onOpened: () => void heard.push(who) } }).fetch(url);
    }
    registry.get(url)?.open();
    expect(heard).toEqual(['second']);
  });

  it("do not silence the first one's onOpened by the mere making of the second", async () => {
    const [first, second] = [jest.fn(), jest.fn()];
    const { client, url, registry } = await httpRig();
    client.create({ baseURL: url, circuit: { onOpened: first } });
    client.create({ baseURL: url, circuit: { onOpened: second } });
    client.create({ baseURL: url });
    registry.get(url)?.open();
    expect([first.mock.calls.length, second.mock.calls.length]).toEqual([1, 0]);
  });

  it('keep the window of the first to name one, and the other is reported once', async () => {
    const { client, url, registry } = await httpRig(200, { circuit: { samplingSize: 3 } });
    const errors = jest.fn();
    registry.on('error', errors);
    await client.fetch(url);
    await inSequence(5, () => client.create({ circuit: { samplingSize: 50 } }).fetch(url));
    expect(registry.get(url)?.snapshot().calls).toBe(3);
    expect(errors).toHaveBeenCalledTimes(1);
    expect(errors.mock.calls[0][0].error).toBeInstanceOf(CircuitOptionsError);
  });
});

describe("a client's circuit options", () => {
  it('take a state provider beside a fixed name, for its children too', async () => {
    const stateProvider = new CircuitStateProvider();
    const { client, url } = await httpRig(503, {
      circuit: { name: 'api', threshold: 1, stateProvider },
    });
    expect(stateProvider.state).toBe('closed');
    await rejection(client.create({ baseURL: url }).fetch('/'));
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual([
      'open',
      expect.stringContaining('503'),
    ]);
  });

  it('take a clock', async () => {
    const { url } = await httpRig(inTurn(507, 200));
    const clock = new ManualClock();
    const client = new ResilientFetchClient({
      circuit: { clock, threshold: 1, breakDuration: 5000 },
    });
    await rejection(client.fetch(url));
    clock.advance(4999);
    expect(await rejection(client.fetch(url))).toMatchObject({ retryAfter: 1 });
    clock.advance(1);
    expect(await client.fetch(url)).toEqual({ status: 200 });
  });
});

describe('eviction through a client', () => {
  async function byPath(reply: Parameters<typeof httpRig>[0], circuit = {}) {
    const rig = await httpRig(
      reply,
      { retry: 0, circuit: { threshold: 1, name: ({ pathname }) => pathname, ...circuit } },
      { maxCircuits: 3 },
    );
    const call = (path: string | number) => rig.client.fetch(`${rig.url}/${path}`);
    return { ...rig, call };
  }

  it('holds the registry at maxCircuits', async () => {
    const { call, names } = await byPath(200);
    await inSequence(10, call);
    expect(names()).toEqual(['/7', '/8', '/9']);
  });

  it('takes idle closed circuits before an open one', async () => {
    const { call, state } = await byPath(inTurn(503, 200));
    await inSequence(10, call);
    expect(state('/0')).toBe('open');
  });

  it('takes idle closed circuits before one with a call in flight', async () => {
    const { call, server, state } = await byPath(inTurn(silence, 200));
    const busy = rejection(call('busy'));
    await server.received(1);
    await inSequence(10, call);
    await server.answer(1, 503);
    await busy;
    expect(state('/busy')).toBe('open');
  });

  it('spares a circuit that was isolated by itself or asked for by name', async () => {
    const { call, registry, names } = await byPath(200);
    await call('isolated');
    registry.get('/isolated')?.isolate();
    registry.circuit('/asked');
    await inSequence(10, call);
    expect(names()).toEqual(expect.arrayContaining(['/isolated', '/asked']));
  });

  it('lets no call slip past an isolated control', async () => {
    const manualControl = new ManualControl();
    const { call, registry } = await byPath(200, { manualControl });
    manualControl.isolate();
    const ends = await inSequence(20, (index) => call(index % 10));
    expect(ends).toEqual(Array(20).fill(expect.any(IsolatedCircuitError)));
    expect(registry.size).toBe(3);
  });

  it('costs a call in flight nothing', async () => {
    const { call, server, registry } = await byPath(silence);
    const orphan = call('gone');
    await server.received(1);
    registry.delete('/gone');
    await server.answer(1, 200);
    expect([await orphan, registry.size]).toEqual([{ status: 200 }, 0]);
  });
});
