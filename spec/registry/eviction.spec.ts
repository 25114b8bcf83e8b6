import {
  CircuitBroken,
  IsolatedCircuitError,
  ManualControl,
  type CircuitOptions,
} from 'ofetch-breaker';
import { hang, registryRig, succeed } from '../support/circuit-rig';
import { rejection } from '../support/rejection';
import { stubClient } from '../support/stub-client';

/** A registry, and a method whose `name` function makes a circuit in it for each tenant. */
function tenants(maxCircuits: number | undefined, options?: CircuitOptions) {
  const parts = registryRig({ maxCircuits, circuit: options });
  const { registry } = parts;
  class Api {
    @CircuitBroken({ registry, name: (tenant: string) => tenant })
    async call(_tenant: string) {}
  }
  return {
    ...parts,
    get: (name: string) => registry.get(name)!,
    /** Calls once for each letter. */
    visit: async (names: Iterable<string>) => {
      for (const name of names) await new Api().call(name);
    },
    held: () => [...registry].map(({ name }) => name).join(''),
  };
}

describe('maxCircuits', () => {
  it('is 10,000 by default', async () => {
    const { registry, visit } = tenants(undefined);
    await visit(Array.from({ length: 10_002 }, (_, index) => `tenant ${index}`));
    expect(registry.size).toBe(10_000);
  });

  it("bounds a client's origins", async () => {
    const { registry, held } = tenants(1);
    const call = stubClient(registry);
    for (const origin of ['http://a.test', 'http://b.test']) await call(200, { origin });
    expect(held()).toBe('http://b.test');
  });

  it('evicts the least recently used of the idle closed circuits, in silence', async () => {
    const { visit, held, transitions } = tenants(3);
    await visit('abcad');
    expect([held(), transitions]).toEqual(['acd', []]);
  });

  it('evicts an idle closed circuit before an older one that is open, busy or failing', async () => {
    const { visit, held, get } = tenants(4);
    await visit('abc');
    get('a').open();
    hang(get('b'));
    get('c').acquire().fail(new Error('down'));
    await visit('defg');
    expect(held()).toBe('abcg');
  });

  it('takes a circuit for idle again once its calls have ended', async () => {
    const { visit, held, get } = tenants(2);
    await visit('ab');
    await hang(get('a')).succeed();
    await visit('c');
    expect(held()).toBe('bc');
  });

  it('evicts a busy closed circuit before one in its break, but not before a stale one', async () => {
    const { visit, held, get, clock } = tenants(2);
    await visit('ab');
    get('a').open();
    hang(get('b'));
    await visit('c');
    expect(held()).toBe('ac');
    hang(get('c'));
    clock.advance(5000);
    await visit('d');
    expect(held()).toBe('cd');
  });

  it('holds when every circuit is open, and keeps those that are still called', async () => {
    const { visit, held, get } = tenants(2);
    await visit('ab');
    get('a').open();
    get('b').open();
    await rejection(visit('a'));
    await visit('c');
    expect(held()).toBe('ac');
  });

  it('spares a circuit isolated by itself, until it is closed', async () => {
    const { visit, held, get } = tenants(1);
    await visit('a');
    get('a').isolate();
    await visit('bc');
    expect(held()).toBe('ac');
    get('a').close();
    await visit('d');
    expect(held()).toBe('d');
  });

  it('evicts one that a control isolated, which is isolated again when it returns', async () => {
    const manualControl = new ManualControl();
    const { visit, held } = tenants(1, { manualControl });
    await visit('a');
    manualControl.isolate();
    for (const name of 'bab') {
      expect(await rejection(visit(name))).toBeInstanceOf(IsolatedCircuitError);
      expect(held()).toBe(name);
    }
  });

  it.each(['before', 'after'])('spares one isolated by itself %s its control', async (when) => {
    const manualControl = new ManualControl();
    const { visit, held, get } = tenants(1, { manualControl });
    await visit('a');
    const commands = [get('a'), manualControl];
    for (const target of when === 'before' ? commands : commands.reverse()) target.isolate();
    await rejection(visit('b'));
    expect(held()).toBe('ab');
  });

  it('detaches an evicted circuit from its control', async () => {
    const manualControl = new ManualControl();
    const { visit, get } = tenants(1, { manualControl });
    await visit('a');
    const evicted = get('a');
    await visit('b');
    manualControl.isolate();
    expect([evicted.state, get('b').state]).toEqual(['closed', 'isolated']);
  });

  it('spares circuits asked for by name or belonging to a method, and does not count them', async () => {
    const { visit, held, registry } = tenants(2);
    class Service {
      @CircuitBroken({ registry, name: 'M' })
      async call() {}
    }
    await visit('A');
    succeed(registry.circuit('A'));
    await new Service().call();
    await visit('Abcd');
    expect(held()).toBe('AMcd');
    registry.delete('A');
    await visit('e');
    expect(held()).toBe('Mde');
  });

  it("does not let an evicted circuit's late failure touch its successor", async () => {
    const { visit, get } = tenants(1, { threshold: 1 });
    await visit('a');
    const late = hang(get('a'));
    await visit('ba');
    await late.fail();
    expect(get('a').state).toBe('closed');
  });
});
