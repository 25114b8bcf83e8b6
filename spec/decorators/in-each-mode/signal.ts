import { CircuitBroken, currentSignal, TimeoutError } from 'ofetch-breaker';
import { registryRig } from '../../support/circuit-rig';
import { itemsOf } from '../../support/items';
import { rejection } from '../../support/rejection';
import { silence } from '../../support/replies';
import { secondCopy } from '../../support/second-copy';
import { TestServer } from '../../support/test-server';

const MISPLACED = /only in a @CircuitBroken\(\) method, before its first await/;

function setUp() {
  const { registry, clock } = registryRig();
  class Runner {
    @CircuitBroken({ registry, timeout: 60_000, fallback: () => currentSignal() })
    async timed<Result>(body: () => Result) {
      return body();
    }
    @CircuitBroken({ registry })
    async plain<Result>(body: () => Result) {
      return body();
    }
  }
  return { registry, clock, runner: new Runner() };
}

describe('currentSignal()', () => {
  afterEach(() => jest.useRealTimers());

  it("lets a method's timeout cancel its request", async () => {
    const [{ registry }, server] = [registryRig(), await TestServer.start(silence)];
    class Rates {
      @CircuitBroken({ registry, timeout: 1000 })
      async quote() {
        return fetch(server.url, { signal: currentSignal() });
      }
    }
    jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
    const call = rejection(new Rates().quote());
    await server.received(1);
    jest.advanceTimersByTime(1000);
    expect(await call).toBeInstanceOf(TimeoutError);
    await server.hungUp(1);
  });

  it('throws outside a method, after an await, and after a method has thrown', async () => {
    const { runner } = setUp();
    const afterAwait = runner.plain(() => Promise.resolve().then(currentSignal));
    expect((await rejection(afterAwait)).message).toMatch(MISPLACED);
    class Rates {
      @CircuitBroken({ registry: registryRig().registry })
      quote(): Promise<void> {
        throw 'down';
      }
    }
    const call = rejection(new Rates().quote());
    expect(currentSignal).toThrow(MISPLACED);
    await call;
  });

  it("gives each nested method its own, and the outer one's again after it", async () => {
    const { runner } = setUp();
    const calls = await runner.timed(() => [
      currentSignal(),
      runner.timed(currentSignal),
      runner.plain(currentSignal),
      currentSignal(),
    ]);
    const [outer, timed, plain, outerAgain] = await Promise.all(calls);
    expect(outerAgain).toBe(outer);
    expect(new Set([outer, timed, plain]).size).toBe(3);
    expect(plain.aborted).toBe(false);
  });

  it("does not give a refused call's fallback the signal of the method around it", async () => {
    const { runner, registry } = setUp();
    registry.circuit('Runner.timed').isolate();
    const error = await rejection(runner.plain(() => runner.timed(() => {})));
    expect(error.message).toMatch(MISPLACED);
  });

  it("works in a call that first waited for a probe's verdict", async () => {
    const { runner, registry, clock } = setUp();
    registry.circuit('Runner.timed').open(1000);
    clock.advance(60_000);
    const body = jest.fn(currentSignal);
    const calls = [runner.timed(body), runner.timed(body), runner.timed(body)];
    expect(body).toHaveBeenCalledTimes(1);
    expect(new Set(await Promise.all(calls)).size).toBe(3);
    expect(body.mock.results.map(({ type }) => type)).toEqual(['return', 'return', 'return']);
  });

  it('works in an async generator, and from the other build', async () => {
    const [{ registry }, other] = [registryRig(), secondCopy()];
    class Feed {
      @CircuitBroken({ registry, idleTimeout: 1 })
      async *read() {
        yield other.currentSignal();
        await new Promise(() => {});
      }
    }
    const [signal, error] = await itemsOf(new Feed().read());
    expect([(signal as AbortSignal).reason, error]).toEqual([error, expect.any(TimeoutError)]);
  });
});
