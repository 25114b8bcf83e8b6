import { BrokenCircuitError, CircuitBroken, TimeoutError } from 'ofetch-breaker';
import { Wrapped } from '../../decorators/wrapped';
import { registryRig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';

describe('a decorated async generator', () => {
  it('fails when it throws between items, and is then refused at its first next()', async () => {
    const { registry } = registryRig();
    class Feed {
      @CircuitBroken({ registry, threshold: 1 })
      async *read(first: string) {
        yield first;
        throw 'cut';
      }
    }
    const early = new Feed().read('early');
    expect(await itemsOf(new Feed().read('a'))).toEqual(['a', 'cut']);
    expect(await itemsOf(early)).toEqual([expect.any(BrokenCircuitError)]);
    expect(registry.get('Feed.read')?.state).toBe('open');
  });

  it('gets what next(), throw() and return() are given, and gives its return value', async () => {
    const { registry } = registryRig();
    class Talk {
      @CircuitBroken({ registry })
      async *echo(): AsyncGenerator<unknown, unknown, unknown> {
        try {
          return yield 'ready';
        } catch (error) {
          return yield `caught ${error}`;
        }
      }
    }
    const [sent, thrown, left] = [1, 2, 3].map(() => new Talk().echo());
    for (const talk of [sent, thrown, left]) await talk.next();

    expect(await sent.next('hello')).toEqual({ done: true, value: 'hello' });
    expect(await thrown.throw('oops')).toEqual({ done: false, value: 'caught oops' });
    expect(await rejection(thrown.throw('again'))).toBe('again');
    expect(await left.return('bye')).toEqual({ done: true, value: 'bye' });
    expect(registry.get('Talk.echo')?.snapshot().totals).toMatchObject({ success: 3, failure: 0 });
  });

  it('takes a timeout, an idleTimeout, and a fallback that gives items', async () => {
    const { registry } = registryRig();
    class Feed {
      spare = 'spare';
      @CircuitBroken({
        registry,
        timeout: 1,
        idleTimeout: 1,
        fallback(this: Feed, _: unknown, items: string[]) {
          return [this.spare, items];
        },
      })
      async *read(items: string[]) {
        yield* items;
        await new Promise(() => {});
      }
    }
    expect(await itemsOf(new Feed().read([]))).toEqual(['spare', []]);
    expect(await itemsOf(new Feed().read(['a']))).toEqual(['a', expect.any(TimeoutError)]);
  });

  it("works under another decorator's wrapper, and is told to go there", async () => {
    const { registry } = registryRig();
    class Feed {
      @Wrapped
      @CircuitBroken({ registry })
      async *read() {
        yield 'a';
      }
      @CircuitBroken({ registry })
      @Wrapped
      async *hidden() {}
    }
    expect(await itemsOf(new Feed().read())).toEqual(['a']);
    expect(registry.get('Feed.read')?.snapshot().totals.success).toBe(1);
    const error = await rejection(new Feed().hidden() as never);
    expect(error.message).toContain('put @CircuitBroken() below its other decorators');
  });

  it('must be declared as one, and the error says so', async () => {
    const { registry } = registryRig();
    async function* items() {}
    class Feed {
      @CircuitBroken({ registry })
      read() {
        return items();
      }
    }
    const error = await rejection(new Feed().read() as never);
    expect(error.message).toMatch(/^read\(\) returned an async iterator, but is not declared/);
  });
});
