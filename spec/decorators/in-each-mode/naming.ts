import { BrokenCircuitError, CircuitBroken, CircuitOptionsError } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';
import { rejection } from '../../support/rejection';

function setUp() {
  const { registry } = registryRig({ circuit: { threshold: 1 } });
  const states = () => Object.fromEntries([...registry].map(({ name, state }) => [name, state]));
  return { registry, states };
}

describe("a method's circuit", () => {
  it('is not shared with a decorated method that it overrides, so a failure counts once in each', async () => {
    const { registry } = setUp();
    class Vendor {
      @CircuitBroken({ registry })
      async quote() {
        throw new Error('down');
      }
    }
    class Acme extends Vendor {
      @CircuitBroken({ registry })
      override async quote() {
        await super.quote();
      }
    }
    await rejection(new Acme().quote());
    expect(
      [...registry].map((circuit) => [circuit.name, circuit.snapshot().totals.failure]),
    ).toEqual([
      ['Acme.quote', 1],
      ['Acme.quote#2', 1],
    ]);
  });

  it('is made at the first call, named Class.method, and shared by instances', async () => {
    const { registry, states } = setUp();
    class Rates {
      @CircuitBroken({ registry })
      async quote() {
        throw new Error('down');
      }
      @CircuitBroken({ registry })
      async list() {}
    }
    const rates = new Rates();
    expect(states()).toEqual({});
    await rejection(rates.quote());
    await rates.list();
    expect(await rejection(new Rates().quote())).toBeInstanceOf(BrokenCircuitError);
    expect(states()).toEqual({ 'Rates.quote': 'open', 'Rates.list': 'closed' });
  });

  it('belongs to the concrete class, for instance and static methods', async () => {
    const { registry, states } = setUp();
    class Vendor {
      @CircuitBroken({ registry })
      async send(isDown: boolean) {
        if (isDown) throw new Error('down');
      }
      @CircuitBroken({ registry })
      static async ping() {
        return this.name;
      }
    }
    class Acme extends Vendor {}
    class Zenith extends Vendor {}
    await rejection(new Acme().send(true));
    await new Zenith().send(false);
    expect(await rejection(new Acme().send(false))).toMatchObject({ circuit: 'Acme.send' });
    expect([await Acme.ping(), await Vendor.ping()]).toEqual(['Acme', 'Vendor']);
    expect(states()).toEqual({
      'Acme.send': 'open',
      'Zenith.send': 'closed',
      'Acme.ping': 'closed',
      'Vendor.ping': 'closed',
    });
  });

  it('is Class.method#2 for a second class of the same name, and stays so', async () => {
    const { registry, states } = setUp();
    const [first, second] = [true, false].map((isDown) => {
      class Client {
        @CircuitBroken({ registry })
        async get() {
          if (isDown) throw new Error('down');
        }
      }
      return new Client();
    });
    await rejection(first.get());
    await second.get();
    await second.get();
    expect(states()).toEqual({ 'Client.get': 'open', 'Client.get#2': 'closed' });
  });

  it('is not shared by a static and an instance method of one name', async () => {
    const { registry } = setUp();
    class Rates {
      @CircuitBroken({ registry })
      static async quote() {}
      @CircuitBroken({ registry })
      async quote() {}
    }
    await Promise.all([Rates.quote(), new Rates().quote()]);
    expect(registry.size).toBe(2);
  });

  it('guards a method under a symbol, and one detached from its object', async () => {
    const { registry, states } = setUp();
    const key = Symbol('quote');
    class Rates {
      @CircuitBroken({ registry })
      async [key]() {}
      @CircuitBroken({ registry })
      async list() {
        throw new Error('down');
      }
    }
    const { list } = new Rates();
    await new Rates()[key]();
    await rejection(list());
    expect(await rejection(list())).toBeInstanceOf(BrokenCircuitError);
    expect(states()).toMatchObject({ 'Rates.Symbol(quote)': 'closed' });
  });

  it('starts afresh after it is deleted', async () => {
    const { registry, states } = setUp();
    class Rates {
      @CircuitBroken({ registry })
      async quote() {}
    }
    await new Rates().quote();
    registry.get('Rates.quote')?.isolate();
    registry.delete('Rates.quote');
    await new Rates().quote();
    expect(states()).toEqual({ 'Rates.quote': 'closed' });
  });
});

describe('name', () => {
  it('as a string shares a circuit between methods, each with its own options', async () => {
    const { registry, states } = setUp();
    class Rates {
      @CircuitBroken({ registry, name: 'bank', threshold: 9 })
      async quote() {
        throw new Error('down');
      }
      @CircuitBroken({ registry, name: 'bank', threshold: 3 })
      async list() {
        throw new Error('down');
      }
    }
    for (let call = 0; call < 3; call++) await rejection(new Rates().quote());
    expect(states()).toEqual({ bank: 'closed' });
    await rejection(new Rates().list());
    expect(states()).toEqual({ bank: 'open' });
  });

  it("as a function of the method's this and arguments gives each tenant a circuit", async () => {
    const { registry, states } = setUp();
    class Hooks {
      region = 'eu';
      @CircuitBroken({
        registry,
        name(this: Hooks, tenant: string) {
          return `${this.region}:${tenant}`;
        },
      })
      async send(tenant: string) {
        if (tenant === 'a') throw new Error('down');
      }
    }
    await rejection(new Hooks().send('a'));
    await new Hooks().send('b');
    expect(states()).toEqual({ 'eu:a': 'open', 'eu:b': 'closed' });
  });

  it('rejects the call, and runs nothing, when it throws or gives no name', async () => {
    const [{ registry }, body] = [setUp(), jest.fn()];
    class Hooks {
      @CircuitBroken({ registry, name: (tenant: { id: string }) => tenant.id })
      async send(tenant?: object) {
        body(tenant);
      }
    }
    expect(await rejection(new Hooks().send())).toBeInstanceOf(TypeError);
    expect(await rejection(new Hooks().send({}))).toBeInstanceOf(CircuitOptionsError);
    expect([registry.size, body.mock.calls]).toEqual([0, []]);
  });
});
