import { CircuitBroken, ResilientFetchClient, type ClientOptions } from 'ofetch-breaker';
import { failuresToOpen, registryRig, throwing } from '../support/circuit-rig';
import { drain } from '../support/http-rig';

const URL = 'http://api.test';

/** It has only these keys, and throws for any other, as envalid's result does. */
function strict(known: object) {
  const check = (key: string | symbol) => key === 'then' || key in known || throwing()();
  return new Proxy(known, {
    get: (_, key) => check(key) && known[key],
    has: (_, key) => check(key) && key in known,
  });
}

const withBad = <T extends object>(value: T, key: string) =>
  Object.defineProperty(value, key, { get: throwing() });

const VALUES: [string, () => unknown][] = [
  ...['name', 'message', 'code', 'status', 'cause', 'response', 'headers', 'errors'].map(
    (key): [string, () => unknown] => [
      `an error whose ${key} throws`,
      () => withBad(new TypeError('down'), key),
    ],
  ),
  ...['status', 'headers', 'body', 'bodyUsed', '_data'].map((key): [string, () => unknown] => [
    `a response whose ${key} throws`,
    () => withBad(new Response('1', { status: 503 }), key),
  ]),
  ['an object that throws for every key', () => strict({})],
  ['a 503 that throws for every other key', () => strict({ status: 503, ok: false })],
  ['nothing', () => undefined],
];

/** Each way to make the probe of a circuit, whose dependency is `run`. */
function probes(run: () => Promise<never>) {
  const { registry, clock } = registryRig();
  const circuit = registry.circuit(URL);
  const client = (options?: ClientOptions) =>
    new ResilientFetchClient({ registry, fetch: run, ...options });
  const limits = { timeout: 60_000, idleTimeout: 60_000 };
  const { signal } = new AbortController();
  class Api {
    @CircuitBroken({ registry, name: URL })
    async get() {
      return run();
    }
  }
  circuit.open(1);
  clock.advance(1);
  const ways = {
    execute: () => circuit.execute(run),
    method: () => new Api().get(),
    fetch: () => client().fetch(URL, { fallback: () => 'spare' }),
    'fetch with limits': () => client(limits).fetch(URL, { signal }),
    native: () => client().native(URL),
    'native with limits': () => client({ ...limits, refusal: 'response' }).native(URL, { signal }),
  };
  return { circuit, ways, clock };
}

describe.each(Object.keys(probes(throwing()).ways))('through %s', (way) => {
  const passesOn = !way.startsWith('fetch');

  describe.each([
    ['rejects with', (value: unknown) => Promise.reject(value), 'reason'],
    ['resolves to', (value: unknown) => Promise.resolve(value), 'value'],
  ])('a probe that %s', (_, settle, key) => {
    it.each(VALUES)('%s is counted, and holds no slot', async (_, make) => {
      const value = make();
      const { circuit, ways } = probes(() => settle(value) as Promise<never>);
      const [end] = await Promise.allSettled([ways[way]()]);
      if (end.status === 'fulfilled') await drain(end.value).catch(() => undefined);
      const { success, failure, ignored } = circuit.snapshot().totals;
      expect(success + failure + ignored).toBe(1);
      expect(circuit.state === 'open' || circuit.available).toBe(true);
      if (passesOn) expect(key in end && end[key] === value).toBe(true);
    });
  });

  it('a call waits for the probe when the global Promise has been replaced', async () => {
    const { circuit, ways, clock } = recovering();
    const { Promise: Native } = globalThis;
    clock.advance(10_000);
    globalThis.Promise = class extends Native<never> {} as never;
    try {
      await Native.all([ways[way](), ways[way]()]);
    } finally {
      globalThis.Promise = Native;
    }
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', totals: { success: 2 } });
  });
});

/** A circuit that failures have opened, and whose dependency is well again. */
function recovering() {
  const rig = probes(async () => new Response(null) as never);
  rig.circuit.close();
  failuresToOpen(rig.circuit);
  return rig;
}
