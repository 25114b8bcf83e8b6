import { BrokenCircuitError, CircuitBroken, currentSignal } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';

const turn = () => new Promise((resolve) => setImmediate(resolve));
const down = () => Promise.reject(new Error('down'));

/** Two classes in one circuit. `service.run(body)` is an outer call, and `users.find()` an inner one. */
function setUp(options = {}) {
  const { registry, clock } = registryRig({ circuit: options });
  const query = jest.fn(async (_id?: number): Promise<unknown> => 'row');
  @CircuitBroken({ registry, name: 'db' })
  class Users {
    async find(id?: number) {
      return query(id);
    }
    @CircuitBroken({ registry, name: 'db', fallback: () => 'spare' })
    async findOrSpare() {
      return query();
    }
    async exportAll() {
      for (let page = 0; page < 200; page++) await this.find(page);
    }
    async many() {
      for (let id = 0; id < 50; id++) await this.find(id).catch(() => {});
    }
    async *rows() {
      yield await this.find();
      yield await this.find();
    }
  }
  @CircuitBroken({ registry, name: 'db' })
  class Service {
    async run(body: () => unknown) {
      return body();
    }
    async runLater(body: () => unknown) {
      await turn();
      return body();
    }
    async *rows() {
      await turn();
      yield* users.rows();
    }
  }
  const [users, service, circuit] = [new Users(), new Service(), registry.circuit('db')];
  const totals = () => circuit.snapshot().totals;
  return { registry, clock, query, circuit, totals, users, service };
}

function deferred() {
  let [resolve, reject] = [() => {}, (_: unknown) => {}];
  const promise = new Promise<void>((...settle) => ([resolve, reject] = settle));
  return { promise, resolve, reject };
}

describe('a call that a method makes within its own circuit', () => {
  it('counts by itself, also through super', async () => {
    const { registry } = registryRig();
    @CircuitBroken({ registry })
    class Vendor {
      async quote() {}
    }
    @CircuitBroken({ registry })
    class Acme extends Vendor {
      override async quote() {
        await super.quote();
      }
    }
    await new Acme().quote();
    expect([...registry].map((it) => [it.name, it.snapshot().calls])).toEqual([['Acme', 2]]);
  });

  it('is answered, so that long jobs of many quick calls are no hang', async () => {
    const { clock, query, users, totals } = setUp();
    query.mockImplementation(async () => (await turn(), clock.advance(50)));
    for (let call = 0; call < 50; call++) await users.find();
    const jobs: Promise<void>[] = [];
    while (jobs.length < 8) {
      jobs.push(users.exportAll());
      for (let page = 0; page < 20; page++) await turn();
    }
    await Promise.all(jobs);
    expect(totals()).toMatchObject({ success: 1658, refused: 0 });
  });

  it('is one failure among many successes when one id of a batch is bad', async () => {
    const { clock, query, users, totals } = setUp();
    query.mockImplementation(async (id) => (clock.advance(5), id === 7 ? down() : 'row'));
    for (let batch = 0; batch < 12; batch++) await users.many();
    // That id alone is refused, once it has failed often enough.
    const { success, failure, ignored, refused } = totals();
    expect([success, failure + refused, ignored]).toEqual([600, 12, 0]);
  });

  it.each(['closed', 'probed'])('obeys registry.override() in a %s circuit', async (state) => {
    const { registry, circuit, query, users, service, totals } = setUp();
    registry.override('db', { ignoreErrors: [RangeError] });
    query.mockRejectedValue(new RangeError('no such page'));
    if (state === 'probed') circuit.open(0);
    expect(await service.runLater(() => rejection(users.findOrSpare()))).toBeInstanceOf(RangeError);
    expect([circuit.state, totals().failure]).toEqual(['closed', 0]);
  });

  it("follows the outer call's timeout if it is made before an await, and that counts once", async () => {
    const [{ registry }, inner] = [registryRig(), [] as Promise<unknown>[]];
    class Users {
      @CircuitBroken({ registry, name: 'db', timeout: 1 })
      async signUp() {
        await (inner[0] = this.insert());
      }
      @CircuitBroken({ registry, name: 'db' })
      async insert() {
        const signal = currentSignal();
        await new Promise((resolve) => signal.addEventListener('abort', resolve));
        await turn();
        throw signal.reason;
      }
    }
    expect(await rejection(new Users().signUp())).toBe(await rejection(inner[0]));
    expect(registry.get('db')?.snapshot().totals).toMatchObject({ failure: 1, ignored: 1 });
  });
});

describe('an error', () => {
  const NEVER_OPENS = { threshold: 1000 };
  const SHARED = new Error('The connection was lost');

  it.each<[string, (find: () => Promise<unknown>) => Promise<unknown>]>([
    ['as it is', (find) => find()],
    ['after a rollback', (find) => find().finally(turn)],
    ['as a cause', (find) => find().catch((cause) => Promise.reject(new Error('no', { cause })))],
  ])('counts once when it leaves three methods %s', async (_, pass) => {
    const { query, users, service, totals } = setUp(NEVER_OPENS);
    query.mockImplementation(down);
    const middle = () => service.runLater(() => pass(() => users.find()));
    const outer = () => rejection(service.runLater(() => pass(middle)));
    await Promise.all([outer(), outer(), outer()]);
    expect(totals()).toEqual({ success: 0, failure: 3, ignored: 6, refused: 0 });
  });

  it('counts once when it leaves generators', async () => {
    const { query, service, totals } = setUp();
    query.mockResolvedValueOnce('row').mockRejectedValueOnce(SHARED);
    expect(await itemsOf(service.rows())).toEqual(['row', SHARED]);
    expect(totals()).toMatchObject({ failure: 1, ignored: 2 });
  });

  it("still gets the outer method's fallback", async () => {
    const { query, users, totals } = setUp();
    query.mockImplementationOnce(() => users.find()).mockImplementationOnce(down);
    expect([await users.findOrSpare(), totals().failure]).toEqual(['spare', 1]);
  });

  it('that is a constant counts once for each time that it is thrown', async () => {
    const { query, circuit, users, service, totals } = setUp({ threshold: 5 });
    query.mockRejectedValue(SHARED);
    for (let call = 0; call < 5; call++) await rejection(service.runLater(() => users.find()));
    expect([circuit.state, totals().failure]).toEqual(['open', 5]);
  });

  it.each([
    ['oldest first', [0, 1, 2, 3, 4, 5], false],
    ['newest first', [5, 4, 3, 2, 1, 0], false],
    ['one at a time, in no order', [2, 4, 1, 5, 3, 0], true],
  ])("counts for each call of a driver's queue that it ends, %s", async (_, order, isSlow) => {
    const { query, users, totals } = setUp(NEVER_OPENS);
    const queue = order.map(deferred);
    query.mockImplementation((id) => queue[id!].promise);
    const calls = queue.map((_, id) => rejection(users.find(id)));
    for (const id of order) {
      queue[id].reject(SHARED);
      if (isSlow) await turn();
    }
    await Promise.all(calls);
    expect(totals().failure).toBe(6);
  });

  it('of a memoised promise counts for each call that awaits it, and not for those around them', async () => {
    const [{ query, users, service, totals }, connecting] = [setUp(NEVER_OPENS), deferred()];
    query.mockReturnValue(connecting.promise);
    const calls = [1, 2, 3].flatMap(() => [service.run(() => users.find()), users.find()]);
    connecting.reject(SHARED);
    await Promise.allSettled(calls);
    expect(totals()).toMatchObject({ failure: 6, ignored: 3 });
  });
});

describe("a probe's inner calls", () => {
  function probing() {
    const parts = setUp({ breakDuration: 5000 });
    parts.circuit.open(0);
    return parts;
  }

  it("pass, while other callers' are refused", async () => {
    const [{ circuit, users, service, totals }, pause] = [probing(), deferred()];
    const probe = service.run(async () => [
      await users.find(),
      await pause.promise,
      await users.find(),
    ]);
    expect(await rejection(users.find())).toBeInstanceOf(BrokenCircuitError);
    await turn();
    expect(await rejection(users.find())).toBeInstanceOf(BrokenCircuitError);
    pause.resolve();

    expect([await probe, circuit.state]).toEqual([['row', undefined, 'row'], 'closed']);
    expect(totals()).toMatchObject({ success: 1, refused: 2 });
  });

  it.each(['find', 'findOrSpare'] as const)(
    'reach the database, and %s fails the probe',
    async (method) => {
      const { circuit, query, users, service, totals } = probing();
      query.mockImplementation(down);
      await service.runLater(() => users[method]()).catch(() => {});
      expect([query.mock.calls.length, circuit.state, totals().failure]).toEqual([1, 'open', 1]);
    },
  );

  it('do not fail it for one bad id in a batch', async () => {
    const { circuit, query, users, service } = probing();
    query.mockImplementationOnce(down);
    await service.runLater(() => Promise.allSettled([users.find(), users.find()]));
    expect(circuit.state).toBe('closed');
  });

  it("pass up to a generator's first item, and then count by themselves", async () => {
    const { circuit, service, totals } = probing();
    expect(await itemsOf(service.rows())).toEqual(['row', 'row']);
    expect([circuit.state, totals().success]).toEqual(['closed', 2]);
  });

  it('are refused once the circuit has been isolated', async () => {
    const { circuit, users, service } = probing();
    const probe = service.runLater(() => users.find());
    circuit.isolate();
    expect(await rejection(probe)).toMatchObject({ code: 'ERR_CIRCUIT_ISOLATED' });
  });

  it('are refused once the probe has failed', async () => {
    const [{ users, service }, later] = [probing(), [] as Promise<unknown>[]];
    await rejection(service.run(() => (later.push(turn().then(() => users.find())), down())));
    expect(await rejection(later[0])).toBeInstanceOf(BrokenCircuitError);
  });

  it("pass through another circuit's probe, and get no pass in a third circuit", async () => {
    const { registry } = registryRig();
    @CircuitBroken({ registry, name: (tenant: string) => tenant })
    class Hooks {
      async send(tenant: string, ...rest: string[]): Promise<string> {
        await turn();
        return rest.length > 0 ? this.send(rest[0], ...rest.slice(1)) : tenant;
      }
    }
    for (const name of 'ab') registry.circuit(name).open(0);
    expect(await new Hooks().send('a', 'b', 'a')).toBe('a');
    registry.circuit('a').open(0);
    registry.circuit('c').open(1000);
    expect(await rejection(new Hooks().send('a', 'c'))).toMatchObject({ circuit: 'c' });
  });
});
