import { BrokenCircuitError, CircuitBroken, currentSignal } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';

function setUp() {
  const { registry, clock } = registryRig();
  const query = jest.fn(async (): Promise<unknown> => 'row');
  @CircuitBroken({ registry, breakDuration: 5000 })
  class Users {
    async find() {
      return query();
    }
    async check() {}
    async findTwice(between?: unknown) {
      await this.find();
      await between;
      return this.find();
    }
    async checkThenQuery() {
      await this.check();
      return query();
    }
    async findOrNothing() {
      return this.find().catch(() => undefined);
    }
    async findLater(when: Promise<void>) {
      return { later: when.then(() => this.find()) };
    }
    async *rows() {
      yield await this.find();
      yield await this.find();
    }
    async *allRows() {
      yield* this.rows();
    }
  }
  const circuit = registry.circuit('Users');
  const totals = () => circuit.snapshot().totals;
  return { registry, clock, query, circuit, totals, users: new Users() };
}

function gate() {
  let open = () => {};
  return { passed: new Promise<void>((resolve) => (open = resolve)), open };
}

describe('a call that a method makes within its own circuit', () => {
  it("is part of the probe, while other callers' are refused", async () => {
    const [{ circuit, users, totals }, { passed, open }] = [setUp(), gate()];
    circuit.open(0);
    const probe = users.findTwice(passed);
    expect(await rejection(users.find())).toBeInstanceOf(BrokenCircuitError);
    expect(await rejection(users.find())).toBeInstanceOf(BrokenCircuitError);
    expect(circuit.state).toBe('half-open');
    open();

    expect([await probe, circuit.state]).toEqual(['row', 'closed']);
    expect(totals()).toMatchObject({ success: 1, refused: 2 });
  });

  it.each(['findTwice', 'checkThenQuery', 'findOrNothing'] as const)(
    'leaves %s one failure and no success each time, so that five open the circuit',
    async (method) => {
      const { circuit, users, query, totals } = setUp();
      query.mockRejectedValue(new Error('down'));
      for (let call = 0; call < 5; call++) await users[method]().catch(() => {});
      expect(totals()).toEqual({ success: 0, failure: 5, ignored: 0, refused: 0 });
      expect(circuit.state).toBe('open');
    },
  );

  it('is refused once the circuit has been isolated', async () => {
    const [{ circuit, users }, { passed, open }] = [setUp(), gate()];
    const running = users.findTwice(passed);
    circuit.isolate();
    open();
    expect(await rejection(running)).toMatchObject({ code: 'ERR_CIRCUIT_ISOLATED' });
  });

  it('counts by itself if it comes after the outer call has ended', async () => {
    const [{ users, totals }, { passed, open }] = [setUp(), gate()];
    const { later } = await users.findLater(passed);
    open();
    await later;
    expect(totals().success).toBe(2);
  });

  it("is part of a generator's call, across its yields", async () => {
    const { circuit, users, totals } = setUp();
    circuit.open(0);
    expect(await itemsOf(users.allRows())).toEqual(['row', 'row']);
    expect([circuit.state, totals().success]).toEqual(['closed', 1]);
  });

  it('keeps its own fallback when methods share a name, and its failure counts once', async () => {
    const { registry } = registryRig();
    class Bank {
      @CircuitBroken({ registry, name: 'bank', fallback: () => 1 })
      async rate(): Promise<number> {
        throw new Error('down');
      }
      @CircuitBroken({ registry, name: 'bank' })
      async convert(amount: number) {
        return (await Promise.resolve(amount)) * (await this.rate());
      }
    }
    expect(await new Bank().convert(5)).toBe(5);
    expect(registry.get('bank')?.snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('counts once through super', async () => {
    const { registry } = registryRig();
    @CircuitBroken({ registry })
    class Vendor {
      async quote() {}
    }
    @CircuitBroken({ registry })
    class Acme extends Vendor {
      override async quote() {
        await Promise.resolve();
        await super.quote();
      }
    }
    await new Acme().quote();
    expect([...registry].map((it) => [it.name, it.snapshot().calls])).toEqual([['Acme', 1]]);
  });

  it("is no part of a call in another circuit, such as another tenant's", async () => {
    const { registry } = registryRig();
    @CircuitBroken({ registry, name: (tenant: string) => tenant })
    class Hooks {
      async send(_: string) {}
      async forward(_: string, to: string) {
        await this.send(to);
      }
    }
    registry.circuit('b').isolate();
    expect(await rejection(new Hooks().forward('a', 'b'))).toMatchObject({ circuit: 'b' });
  });

  it("has a signal that the outer call's timeout aborts", async () => {
    const [{ registry }, signals] = [registryRig(), [] as AbortSignal[]];
    class Users {
      @CircuitBroken({ registry, name: 'db', timeout: 1 })
      async signUp() {
        await Promise.resolve();
        await this.insert();
      }
      @CircuitBroken({ registry, name: 'db' })
      async insert() {
        signals.push(currentSignal());
        await new Promise(() => {});
      }
    }
    expect(await rejection(new Users().signUp())).toBe(signals[0].reason);
  });
});
