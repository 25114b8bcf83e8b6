import {
  BrokenCircuitError,
  CircuitBroken,
  CircuitOptionsError,
  CircuitStateProvider,
  defaultRegistry,
  ManualControl,
  ResilientFetchClient,
  TimeoutError,
} from 'ofetch-breaker';
import { of } from 'rxjs';
import { registryRig, statusError } from '../../support/circuit-rig';
import { rejection } from '../../support/rejection';
import { secondCopy } from '../../support/second-copy';
import { TestServer } from '../../support/test-server';

describe('a decorated method', () => {
  it('stops running at the threshold, and runs again after the break', async () => {
    const { registry, clock, transitions } = registryRig();
    const upstream = jest.fn().mockRejectedValue('down');
    class Rates {
      @CircuitBroken({ registry, threshold: 3 })
      async quote() {
        return upstream();
      }
    }
    for (let call = 0; call < 3; call++) expect(await rejection(new Rates().quote())).toBe('down');
    expect(await rejection(new Rates().quote())).toBeInstanceOf(BrokenCircuitError);
    expect(upstream).toHaveBeenCalledTimes(3);
    upstream.mockResolvedValue(1.1);
    clock.advance(5000);
    expect(await new Rates().quote()).toBe(1.1);
    expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
  });

  it('uses defaultRegistry when given no options, whichever copy decorated it', async () => {
    const [Decorator, before] = [secondCopy().CircuitBroken, defaultRegistry.size];
    class Plain {
      @CircuitBroken()
      async here() {}
      @Decorator()
      async there() {}
    }
    await Promise.all([new Plain().here(), new Plain().there()]);
    // The other mode has a class of this name too, so there may be a suffix.
    const newest = [...defaultRegistry].slice(-2).map(({ name }) => name.split('#')[0]);
    expect([defaultRegistry.size - before, newest]).toEqual([2, ['Plain.here', 'Plain.there']]);
  });

  it('gives callbacks its arguments as context.data', async () => {
    const [{ registry }, onOpened] = [registryRig(), jest.fn()];
    class Rates {
      @CircuitBroken({ registry, threshold: 1, onOpened })
      async quote(pair: string, amount: number) {
        throw new Error(`no ${pair} for ${amount}`);
      }
    }
    await rejection(new Rates().quote('EUR', 5));
    expect(onOpened.mock.lastCall[0].context).toEqual({
      name: 'Rates.quote',
      data: { args: ['EUR', 5] },
    });
  });

  it('rejects, and counts a failure, when it throws before it has a promise', async () => {
    const { registry } = registryRig();
    class Rates {
      @CircuitBroken({ registry, threshold: 1 })
      quote(): Promise<number> {
        throw 'down';
      }
    }
    expect(await rejection(new Rates().quote())).toBe('down');
    expect(registry.get('Rates.quote')?.state).toBe('open');
  });

  it('rejects with a TimeoutError after timeout', async () => {
    const { registry } = registryRig();
    class Rates {
      @CircuitBroken({ registry, threshold: 1, timeout: 1 })
      quote() {
        return new Promise(() => {});
      }
    }
    expect(await rejection(new Rates().quote())).toBeInstanceOf(TimeoutError);
    expect(registry.get('Rates.quote')?.state).toBe('open');
  });

  it('can close its circuit though it calls itself', async () => {
    const { registry } = registryRig();
    class Tree {
      @CircuitBroken({ registry })
      async depth(levels: number): Promise<number> {
        return levels && 1 + (await this.depth(levels - 1));
      }
    }
    registry.circuit('Tree.depth').open(0);
    expect(await new Tree().depth(2)).toBe(2);
    expect(registry.get('Tree.depth')?.state).toBe('closed');
  });

  it('takes a control and, beside a fixed name, a state provider', async () => {
    const { registry } = registryRig();
    const [manualControl, stateProvider] = [new ManualControl(), new CircuitStateProvider()];
    class Rates {
      @CircuitBroken({ registry, name: 'rates', manualControl, stateProvider })
      async quote() {}
    }
    manualControl.isolate();
    expect(await rejection(new Rates().quote())).toMatchObject({ code: 'ERR_CIRCUIT_ISOLATED' });
    expect(stateProvider.state).toBe('isolated');
  });
});

describe('a method that returns an Observable, where types are not checked,', () => {
  it.each([
    ['at once', () => of(1)],
    ['in a promise', async () => of(1)],
  ])('%s is rejected with the name of the operator to use', async (_, make) => {
    const { registry } = registryRig();
    class Rates {
      @CircuitBroken({ registry, threshold: 1, fallback: () => 'hidden' })
      latest() {
        return make() as unknown as Promise<number>;
      }
    }
    const error = await rejection(new Rates().latest());
    expect(error.message).toMatch(/^latest\(\) returned an Observable.*withCircuit\(\)/);
    expect(registry.get('Rates.latest')?.snapshot().totals).toMatchObject({ ignored: 1 });
  });

  it('is not confused with one that returns a client with a subscribe method', async () => {
    const [{ registry }, client] = [registryRig(), { subscribe() {} }];
    class Bus {
      @CircuitBroken({ registry })
      async connect() {
        return client;
      }
    }
    expect(await new Bus().connect()).toBe(client);
  });
});

describe('a result that throws on unknown keys', () => {
  const strict = new Proxy({ port: 80 } as Record<PropertyKey, unknown>, {
    get(target, key) {
      if (key in target || key === 'then') return target[key];
      throw new ReferenceError(`No variable ${String(key)}`);
    },
  });

  it.each([
    ['at once', () => strict],
    ['in a promise', async () => strict],
  ])('%s reaches the caller, and passes a probe', async (_, make) => {
    const { registry } = registryRig();
    class Config {
      @CircuitBroken({ registry })
      load() {
        return make() as Promise<typeof strict>;
      }
    }
    registry.circuit('Config.load').open(0);
    expect((await new Config().load()).port).toBe(80);
    expect(registry.get('Config.load')?.state).toBe('closed');
  });
});

describe("a method's fallback", () => {
  it("answers a failure and a refusal with the method's this and arguments, but no 404", async () => {
    const { registry } = registryRig();
    class Rates {
      source = 'cache';
      @CircuitBroken({
        registry,
        threshold: 1,
        fallback(this: Rates, error: Error, status: number) {
          return `${this.source} ${error.name} ${status}`;
        },
      })
      async quote(status: number): Promise<string> {
        throw statusError(status);
      }
    }
    expect(await rejection(new Rates().quote(404))).toMatchObject({ status: 404 });
    expect(await new Rates().quote(500)).toBe('cache Error 500');
    expect(await new Rates().quote(404)).toBe('cache BrokenCircuitError 404');
  });

  it("goes on answering when the origin's circuit opens before the method's", async () => {
    const [{ registry }, server] = [registryRig(), await TestServer.start(503)];
    const client = new ResilientFetchClient({ registry, retry: 0, circuit: { threshold: 2 } });
    class Rates {
      @CircuitBroken({ registry, threshold: 5, fallback: () => 'cached' })
      async quote() {
        return client.fetch(server.url);
      }
    }
    for (let call = 0; call < 20; call++) expect(await new Rates().quote()).toBe('cached');
    expect(server.hits).toBe(2);
    expect(registry.get('Rates.quote')?.snapshot()).toMatchObject({
      state: 'closed',
      totals: { failure: 2, ignored: 18 },
    });
  });
});

describe('when the class is defined', () => {
  it.each([
    { treshold: 3 },
    { timeout: 0 },
    { fallback: 'cached' },
    { registry: {} },
    { name: '' },
    { stateProvider: new CircuitStateProvider() },
    { stateProvider: new CircuitStateProvider(), name: () => 'tenant' },
    null,
  ])('the options %j are rejected', (options) => {
    expect(() => {
      class Rates {
        @CircuitBroken(options as never)
        async quote() {}
      }
      return Rates;
    }).toThrow(CircuitOptionsError);
  });

  describe('a mistake that JavaScript would let through is rejected:', () => {
    const Unchecked = CircuitBroken() as (...args: unknown[]) => void;
    const Bare = CircuitBroken as (...args: unknown[]) => void;

    it('a field', () => {
      expect(() => {
        class Rates {
          @Unchecked quote = async () => {};
        }
        return Rates;
      }).toThrow('quote is not one');
    });

    it('a getter', () => {
      expect(() => {
        class Rates {
          @Unchecked get quote() {
            return Promise.resolve();
          }
        }
        return Rates;
      }).toThrow('quote is not one');
    });

    it('missing parentheses', () => {
      expect(() => {
        class Rates {
          @Bare async quote() {}
        }
        return Rates;
      }).toThrow('parentheses');
      expect(() => {
        @Bare
        class Rates {
          async quote() {}
        }
        return Rates;
      }).toThrow('parentheses');
    });
  });
});
