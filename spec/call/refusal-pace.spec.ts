import { CircuitBroken, ResilientFetchClient, type CircuitBreakerRegistry } from 'ofetch-breaker';
import { registryRig } from '../support/circuit-rig';
import { httpRig, nextTurn } from '../support/http-rig';
import { VirtualTime } from '../support/virtual-time.cjs';

const URL = 'http://api.test';
const fallback = () => [];

/** Each way to make a call, on an isolated circuit. */
function refusedCalls(registry: CircuitBreakerRegistry = registryRig().registry) {
  const circuit = registry.circuit(URL);
  const client = new ResilientFetchClient({ registry });
  const responding = client.create({ refusal: 'response' });
  class Api {
    @CircuitBroken({ registry, name: URL })
    async get() {}

    @CircuitBroken({ registry, name: URL, fallback })
    async getOrSpare() {}

    @CircuitBroken({ registry, name: URL })
    async *list() {}
  }
  const api = new Api();
  circuit.isolate();
  return {
    execute: () => circuit.execute(fallback),
    'execute with a fallback': () => circuit.execute(fallback, { fallback }),
    stream: () => circuit.stream(() => api.list()).next(),
    'stream with a fallback': () => circuit.stream(() => api.list(), { fallback }).next(),
    'a method': () => api.get(),
    'a method with a fallback': () => api.getOrSpare(),
    'a generator method': () => api.list().next(),
    fetch: () => client.fetch(URL),
    'fetch with a fallback': () => client.fetch(URL, { fallback }),
    native: () => client.native(URL),
    "native with refusal: 'response'": () => responding.native(URL),
  };
}

/** How many calls some workers make before the event loop turns. Gives up at 20,000. */
async function callsInOneTurn(call: () => Promise<unknown>, workers: number) {
  await nextTurn();
  let [calls, hasTurned] = [0, false];
  void nextTurn().then(() => (hasTurned = true));
  const work = async () => {
    while (!hasTurned && ++calls < 20_000) await call().catch(fallback);
  };
  await Promise.all(Array.from({ length: workers }, work));
  return calls;
}

afterEach(() => jest.useRealTimers());

describe.each(Object.keys(refusedCalls()))('a loop of refused calls of %s', (way) => {
  it('lets the event loop turn within 50 ms, when each call takes one', async () => {
    const call = refusedCalls()[way];
    let now = performance.now();
    jest.spyOn(performance, 'now').mockImplementation(() => now);
    expect(await callsInOneTurn(() => (now++, call()), 8)).toBeLessThan(50);
  });

  it('lets it turn when the clock stands still', async () => {
    jest.spyOn(performance, 'now').mockReturnValue(performance.now());
    expect(await callsInOneTurn(refusedCalls()[way], 1)).toBeLessThan(2000);
  });

  it('runs to its end under fake timers, and leaves none', async () => {
    const call = refusedCalls()[way];
    jest.useFakeTimers();
    for (let calls = 0; calls < 100; calls++) {
      await call().catch(fallback);
      jest.advanceTimersByTime(1000);
    }
    expect(jest.getTimerCount()).toBe(0);
  });
});

it('workers that are busy between their refusals let the event loop turn again and again', async () => {
  const { execute } = refusedCalls();
  const busy = () => (Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1), execute());
  let turns = 0;
  let isOver = false;
  const count = () => isOver || setImmediate(() => (turns++, count()));
  count();
  const work = async () => {
    for (let call = 0; call < 25; call++) await busy().catch(fallback);
  };
  await Promise.all(Array.from({ length: 8 }, work));
  isOver = true;
  expect(turns).toBeGreaterThanOrEqual(200 / 50);
});

it('a few refusals settle without a turn of the event loop', async () => {
  const { execute } = refusedCalls();
  await callsInOneTurn(execute, 1);
  await nextTurn();
  const turned = jest.fn();
  void nextTurn().then(turned);
  for (let call = 0; call < 5; call++) await execute().catch(fallback);
  expect(turned).not.toHaveBeenCalled();
});

it('in a simulation, whose event loop never turns, refusals take no time', async () => {
  const { execute } = refusedCalls();
  const time = new VirtualTime();
  const uninstall = time.install();
  const refused = jest.fn();
  for (let second = 1; second <= 100; second++) {
    void execute().catch(refused);
    await time.advanceTo(second * 1000);
  }
  uninstall();
  expect(refused).toHaveBeenCalledTimes(100);
});

it("workers that loop on refusals let the probe's answer be read", async () => {
  const { client, url, probeDue, state } = await httpRig();
  probeDue();
  let calls = 0;
  const work = async () => {
    while (state() !== 'closed' && ++calls < 500_000) await client.fetch(url).catch(fallback);
  };
  await Promise.all(Array.from({ length: 8 }, work));
  expect(calls).toBeLessThan(500_000);
});
