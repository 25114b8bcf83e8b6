import 'reflect-metadata';
import { CircuitBroken, IsolatedCircuitError } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';
import { Wrapped } from '../../decorators/wrapped';

function setUp() {
  const { registry } = registryRig();
  const calls = () =>
    Object.fromEntries([...registry].map((it) => [it.name, it.snapshot().totals.success]));
  return { registry, calls };
}

describe('a decorated class', () => {
  it('has one circuit, named after it, for its async, generator and static methods', async () => {
    const { registry, calls } = setUp();
    @CircuitBroken({ registry })
    class Users {
      #secret = 7;
      async find() {
        return this.#secret;
      }
      async *all() {
        yield 1;
      }
      static async count() {
        return this.name;
      }
    }
    const results = [await new Users().find(), await itemsOf(new Users().all())];
    expect([...results, await Users.count()]).toEqual([7, [1], 'Users']);
    expect(calls()).toEqual({ Users: 3 });
  });

  it('keeps its other methods, its getters and its lifecycle hooks as they are', async () => {
    const { registry } = setUp();
    const getter = jest.fn(() => Promise.resolve('got'));
    @CircuitBroken({ registry })
    class Users {
      async find() {}
      key() {
        return 'key';
      }
      *ids() {
        yield 1;
      }
      get ready() {
        return getter();
      }
      async onModuleInit() {}
      async onApplicationBootstrap() {}
      async onModuleDestroy() {}
      async beforeApplicationShutdown() {}
      async onApplicationShutdown() {}
      async afterInit() {}
      async handleConnection() {}
      async handleDisconnect() {}
    }
    expect(getter).not.toHaveBeenCalled();
    registry.circuit('Users').isolate();
    const users = new Users();

    expect([users.key(), [...users.ids()], await users.ready]).toEqual(['key', [1], 'got']);
    for (const hook of Object.getOwnPropertyNames(Users.prototype).slice(5)) await users[hook]();
    expect(await rejection(users.find())).toBeInstanceOf(IsolatedCircuitError);
    expect(registry.get('Users')?.snapshot().totals.refused).toBe(1);
  });

  it("leaves a method to its own decorator, with none of the class's options", async () => {
    const { registry, calls } = setUp();
    @CircuitBroken({ registry, fallback: () => 'spare' })
    class Users {
      async find() {}
      @CircuitBroken({ registry })
      async mail() {
        throw 'down';
      }
    }
    expect(await rejection(new Users().mail())).toBe('down');
    expect(calls()).toEqual({ 'Users.mail': 0 });
  });

  it('guards the methods that it inherits, and leaves its base class unguarded', async () => {
    const { registry, calls } = setUp();
    class Repository {
      async find() {}
      async save() {}
      static async count() {}
    }
    Reflect.defineMetadata('path', '/find', Repository.prototype.find);
    @CircuitBroken({ registry })
    class Users extends Repository {
      override save() {
        return Promise.resolve();
      }
    }
    await Promise.all([new Users().find(), new Users().save(), Users.count()]);
    await Promise.all([new Repository().find(), Repository.count()]);

    expect(calls()).toEqual({ Users: 2 });
    expect(Reflect.getMetadata('path', Users.prototype.find)).toBe('/find');
    expect(Object.keys(Users.prototype)).toEqual([]);
  });

  it('gives each subclass a circuit of its own, and a decorated one its own options', async () => {
    const { registry } = setUp();
    @CircuitBroken({ registry, fallback: () => 'base' })
    class Vendor {
      async quote(): Promise<string> {
        throw 'down';
      }
    }
    class Acme extends Vendor {}
    @CircuitBroken({ registry, fallback: () => 'zenith' })
    class Zenith extends Vendor {
      async list() {}
    }
    expect([await new Acme().quote(), await new Zenith().quote()]).toEqual(['base', 'zenith']);
    await new Zenith().list();
    expect([...registry].map((it) => [it.name, it.snapshot().calls])).toEqual([
      ['Acme', 1],
      ['Zenith', 2],
    ]);
  });

  it('does not share its circuit with another class of the same name', async () => {
    const { registry, calls } = setUp();
    for (let copy = 0; copy < 2; copy++) {
      @CircuitBroken({ registry })
      class Client {
        async get() {}
      }
      await new Client().get();
    }
    expect(calls()).toEqual({ Client: 1, 'Client#2': 1 });
  });

  it('leaves a wrapped method that is not async as it is, whatever its source says', () => {
    @CircuitBroken({ registry: setUp().registry })
    class Users {
      async find() {}
      // Once this was `async allowed()`.
      @Wrapped allowed() {
        return false;
      }
    }
    expect(new Users().allowed()).toBe(false);
  });

  it('is rejected if it has nothing to guard', () => {
    expect(() => {
      @CircuitBroken()
      class Users {
        find() {
          return Promise.resolve();
        }
      }
      return Users;
    }).toThrow('no async method to guard in class Users');
  });
});
