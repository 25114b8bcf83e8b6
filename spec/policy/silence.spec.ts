import { BrokenCircuitError, TimeoutError, type CircuitOptions } from 'ofetch-breaker';
import { ABORT, answerIn, hang, refusal, rig } from '../support/circuit-rig';

/** A circuit whose dependency answered in `latency` ms, and a way to send it a call every 500 ms. */
async function hanging(options?: CircuitOptions, latency = 40) {
  const parts = rig(options);
  if (latency) await answerIn(parts, latency);
  const calls: ReturnType<typeof hang>[] = [];
  /** The milliseconds until the circuit opens; `Infinity` if it has not in 200 s. */
  const timeToOpen = (each = (_: (typeof calls)[number]) => {}) => {
    for (let ms = 0; ms < 200_000; ms += 500) {
      calls.push(hang(parts.circuit));
      if (parts.circuit.state === 'open') return ms;
      each(calls.at(-1)!);
      parts.clock.advance(500);
    }
    return Infinity;
  };
  return { ...parts, calls, timeToOpen };
}

describe("slowCallDuration: 'auto'", () => {
  it.each([
    [40, 5000],
    [3000, 12_000],
    [0, 60_000],
  ])('where answers took %i ms, opens after %i ms of none', async (latency, expected) => {
    const onOpened = jest.fn();
    const { timeToOpen, circuit } = await hanging({ onOpened }, latency);
    expect(timeToOpen()).toBe(expected);
    expect(onOpened.mock.calls.flat()).toMatchObject([
      { reason: 'hang', manual: false, outcome: { error: expect.any(TimeoutError) } },
    ]);
    expect(circuit.snapshot()).toMatchObject({ lastHandled: 'No answer', totals: { failure: 0 } });
  });

  it.each<CircuitOptions>([{ slowCallDuration: false }, { ignoreErrors: [TimeoutError] }])(
    'sees no hang where that is turned off, or timeouts are ignored (%#)',
    async (options) => {
      expect((await hanging(options)).timeToOpen()).toBe(Infinity);
    },
  );

  it('sees a hang beside a numeric threshold and break', async () => {
    expect((await hanging({ threshold: 3, breakDuration: 700 })).timeToOpen()).toBe(5000);
  });

  it('takes five calls, however long fewer have waited', async () => {
    const { circuit, clock } = await hanging();
    for (let call = 0; call < 5; call++) {
      hang(circuit);
      clock.advance(60_000);
      expect(circuit.state).toBe('closed');
    }
    expect(refusal(circuit)).toBeInstanceOf(BrokenCircuitError);
  });

  it('leaves permits from acquire() alone', async () => {
    const { circuit, clock, transitions } = await hanging();
    for (let call = 0; call < 100; call++) {
      circuit.acquire();
      clock.advance(1000);
    }
    expect(transitions).toEqual([]);
  });

  it('closes again when a hung call is answered after all, and is more patient next time', async () => {
    const { timeToOpen, circuit, clock, calls, transitions } = await hanging();
    timeToOpen();
    clock.advance(1000);
    expect(await calls[0].succeed('late')).toBe('late');
    expect(transitions).toEqual(['opened', 'closed']);
    expect(circuit.snapshot()).not.toHaveProperty('limit');
    expect(timeToOpen()).toBe(9000);
  });

  it('is not closed by a hung call that is cancelled, nor by a cancelled probe', async () => {
    const { timeToOpen, circuit, clock, calls } = await hanging();
    timeToOpen();
    await calls[5].fail(ABORT);
    clock.advance(circuit.snapshot().retryAfter!);
    await hang(circuit).fail(ABORT);
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', retryAfter: 0 });
  });

  it.each([
    [4999, 0],
    [5000, 1],
  ])('counts a call that is cancelled after %i ms as %i failures', async (ms, failure) => {
    const { circuit, clock } = await hanging();
    const call = hang(circuit, { fallback: () => 'stale' });
    clock.advance(ms);
    expect(await call.fail(ABORT)).toBe(ABORT);
    expect(circuit.snapshot().totals).toMatchObject({ failure });
  });

  it.each([
    [8, 'open'],
    [2, 'closed'],
  ])('where one call in %i is answered, leaves the circuit %s', async (every, state) => {
    const { circuit, clock } = await hanging();
    for (let call = 1; call <= 200 && circuit.state === 'closed'; call++) {
      const running = hang(circuit);
      clock.advance(40);
      if (call % every === 0 && circuit.state === 'closed') await running.succeed();
    }
    expect(circuit.state).toBe(state);
  });

  it.each([300, 1000, 3000])(
    'sees no hang in a batch of slow calls, while a quick one is answered every %i ms',
    async (gap) => {
      const parts = await hanging();
      for (let call = 0; call < 200; call++) hang(parts.circuit);
      for (let at = 0; at < 30_000; at += gap) {
        parts.clock.advance(gap);
        await answerIn(parts, 40, 1);
      }
      expect(parts.transitions).toEqual([]);
    },
  );

  it('sees a hang of a circuit that has been very busy', async () => {
    const parts = await hanging();
    await answerIn(parts, 0.1, 20_000);
    for (let call = 0; call < 100; call++) hang(parts.circuit);
    expect(parts.timeToOpen()).toBeLessThan(12_000);
  });
});
