import { BrokenCircuitError, type CircuitOptions } from 'ofetch-breaker';
import { fail, failuresToOpen, hang, refusal, rig, succeed } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

/** The breaks of an outage of ten minutes, at a steady rate of calls. */
function breaksAt(rate: number) {
  const { circuit, clock, registry } = rig();
  const breaks: number[] = [];
  registry.on('opened', ({ breakDuration }) => breaks.push(breakDuration));
  for (let at = -30_000; at < 600_000; at += 1000 / rate) {
    clock.advance(1000 / rate);
    try {
      (at < 0 ? succeed : fail)(circuit);
    } catch (error) {
      if (!(error instanceof BrokenCircuitError)) throw error;
    }
  }
  return breaks;
}

describe("breakDuration: 'auto'", () => {
  it.each([0.05, 1, 10, 40])(
    'at %d calls a second lasts from 1 to 5 s, and later at most 15',
    (rate) => {
      const breaks = breaksAt(rate);
      expect(breaks[0]).toBeLessThanOrEqual(5000);
      expect(Math.min(...breaks)).toBeGreaterThanOrEqual(1000);
      expect(Math.max(...breaks)).toBeLessThanOrEqual(15_000);
      expect(breaks.at(-1)).toBeGreaterThan(breaks[0]);
    },
  );

  it('is shorter on a busier circuit, where a probe costs less than a late recovery', () => {
    const [quiet, busy] = [breaksAt(1), breaksAt(10)];
    expect(quiet.at(-1)).toBeGreaterThan(1.5 * busy.at(-1)!);
  });

  it('tells callers to come back at different times, within a second of its end, the same in each run', () => {
    const told = () => {
      const { circuit } = rig();
      failuresToOpen(circuit);
      const end = circuit.snapshot().retryAfter!;
      return Array.from({ length: 20 }, () => refusal(circuit).retryAfter! - end);
    };
    const extras = told();
    expect(new Set(extras).size).toBe(20);
    expect(extras.filter((ms) => ms < 0 || ms > 1000)).toEqual([]);
    expect(told()).toEqual(extras);
  });
});

describe('the calls that come with a probe', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  /** A circuit whose probe is out, after a minute in which nobody called. */
  function probing(options?: CircuitOptions) {
    const parts = rig(options);
    failuresToOpen(parts.circuit);
    parts.clock.advance(60_000);
    const fn = jest.fn(() => 'served');
    return { ...parts, fn, probe: hang(parts.circuit) };
  }

  it('wait for its success after a lull, on one timer that ends with it', async () => {
    const { circuit, fn, probe } = probing();
    const calls = Array.from({ length: 100 }, () => circuit.execute(fn));
    expect([fn.mock.calls.length, jest.getTimerCount()]).toEqual([0, 1]);
    await probe.succeed();
    expect(await Promise.all(calls)).toEqual(Array(100).fill('served'));
    expect(jest.getTimerCount()).toBe(0);
  });

  it('are refused when it fails', async () => {
    const { circuit, fn, probe } = probing();
    const call = circuit.execute(fn, { fallback: (error) => error });
    await probe.fail();
    expect(await call).toBeInstanceOf(BrokenCircuitError);
    expect(fn).not.toHaveBeenCalled();
  });

  it('probe one after another under successThreshold, and are all served', async () => {
    const { circuit, fn, probe } = probing({ successThreshold: 3 });
    const calls = Array.from({ length: 10 }, () => circuit.execute(fn));
    await probe.succeed();
    expect(await Promise.all(calls)).toEqual(Array(10).fill('served'));
  });

  it.each([
    ['a second', undefined, 1000],
    ['their own timeout', 50, 50],
  ])('are refused after %s if it hangs', async (_, timeout, ms) => {
    const { circuit, fn } = probing();
    const ended = jest.fn();
    circuit.execute(fn, { timeout }).catch(ended);
    await jest.advanceTimersByTimeAsync(ms - 1);
    expect(ended).not.toHaveBeenCalled();
    await jest.advanceTimersByTimeAsync(1);
    expect(ended.mock.calls).toEqual([[expect.any(BrokenCircuitError)]]);
  });

  it('stop waiting when a ManualClock is advanced', async () => {
    const { circuit, fn, clock } = probing();
    const call = rejection(circuit.execute(fn));
    clock.advance(1000);
    expect(await call).toBeInstanceOf(BrokenCircuitError);
  });

  it('stop waiting at an abort, and count as nothing', async () => {
    const { circuit, fn } = probing();
    const controller = new AbortController();
    const call = rejection(circuit.execute(fn, { signal: controller.signal, fallback: fn }));
    controller.abort('left');
    expect([await call, jest.getTimerCount()]).toEqual(['left', 0]);
    expect(circuit.snapshot().totals).toMatchObject({ success: 0, ignored: 0, refused: 0 });
  });

  it('are refused at once under a fixed break, and through acquire()', async () => {
    const { circuit, fn } = probing({ breakDuration: 1000 });
    expect(await rejection(circuit.execute(fn))).toBeInstanceOf(BrokenCircuitError);
    expect(refusal(probing().circuit).retryAfter).toBe(1000);
  });

  it('are refused at once when calls have kept coming', async () => {
    const { circuit, clock } = rig();
    failuresToOpen(circuit);
    clock.advance(circuit.snapshot().retryAfter! - 1);
    refusal(circuit);
    clock.advance(1);
    hang(circuit);
    expect(await rejection(circuit.execute(() => 7))).toBeInstanceOf(BrokenCircuitError);
  });
});
