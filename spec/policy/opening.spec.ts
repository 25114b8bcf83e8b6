import { defaults } from 'ofetch-breaker';
import {
  answerIn,
  fail,
  failuresToOpen,
  hang,
  play,
  rig,
  succeed,
  TIMEOUT,
} from '../support/circuit-rig';

describe("threshold: 'auto'", () => {
  it.each([undefined, defaults()])(
    'opens a new circuit on five failures in a tight loop (%#)',
    (options) => {
      const { circuit } = rig(options);
      expect(failuresToOpen(circuit)).toBe(5);
      expect(circuit.snapshot().reason).toBe('failures');
    },
  );

  it.each([
    ['time out', TIMEOUT, 'open'],
    ['fail promptly', new Error('down'), 'closed'],
  ])(
    'where three calls in four %s, never five in a row, is worth a break only for timeouts',
    (_, error, state) => {
      const { circuit, clock } = rig();
      for (let call = 1; call <= 400 && circuit.state === 'closed'; call++) {
        if (call % 4) fail(circuit, 1, error);
        else succeed(circuit);
        clock.advance(100);
      }
      expect(circuit.state).toBe(state);
    },
  );

  it('opens on a long run of prompt failures, though short ones are usual', () => {
    const { circuit, clock } = rig();
    play(circuit, 'xxxx.'.repeat(10));
    clock.advance(1000);
    expect(failuresToOpen(circuit)).toBeGreaterThan(20);
    expect(circuit.state).toBe('open');
  });

  it('stays closed for good when two calls in three fail', () => {
    const { circuit, clock, transitions } = rig();
    for (let round = 0; round < 500; round++) {
      play(circuit, 'xx.');
      clock.advance(100);
    }
    expect(transitions).toEqual([]);
  });

  it('opens a busy circuit only once failures have gone on for 300 ms more than a success takes', async () => {
    const parts = rig();
    const { circuit, clock } = parts;
    await answerIn(parts, 100, 25);
    fail(circuit, 50);
    clock.advance(399);
    fail(circuit);
    expect(circuit.state).toBe('closed');
    clock.advance(1);
    expect(failuresToOpen(circuit)).toBe(1);
  });

  it('is not slowed by the slow first call of a cold process', async () => {
    const parts = rig();
    await answerIn(parts, 6000, 1);
    await answerIn(parts, 10, 24);
    fail(parts.circuit, 10);
    parts.clock.advance(320);
    expect(failuresToOpen(parts.circuit)).toBe(1);
  });

  it('asks of a busy circuit as many failures as the square root of its successes', () => {
    const { circuit, clock } = rig();
    succeed(circuit, 400);
    fail(circuit);
    clock.advance(1000);
    expect(failuresToOpen(circuit)).toBe(19);
  });

  it('waits for the calls in flight, whose successes take longer than failures', async () => {
    const { circuit, transitions } = rig();
    const slower = Array.from({ length: 12 }, () => hang(circuit));
    fail(circuit, 6);
    await Promise.all(slower.map((call) => call.succeed()));
    expect(transitions).toEqual([]);
  });

  it.each([
    ['auto', 199, { failure: 0, ignored: 1 }],
    ['auto', 200, { failure: 1, ignored: 0 }],
    [5, 199, { failure: 1, ignored: 0 }],
  ] as const)(
    'as %p counts a timeout after %i ms, where 200 is usual, as %j',
    async (threshold, ms, totals) => {
      const parts = rig({ threshold });
      await answerIn(parts, 200);
      const call = hang(parts.circuit, { fallback: () => 'stale' });
      parts.clock.advance(ms);
      expect(await call.fail(TIMEOUT)).toBe('stale');
      expect(parts.circuit.snapshot().totals).toMatchObject(totals);
    },
  );

  it.each([
    ['UND_ERR_CONNECT_TIMEOUT', 'Connect Timeout Error'],
    [undefined, 'timeout exceeded when trying to connect'],
  ])(
    'counts a timeout in connecting, though answers take longer still: %s %s',
    async (code, message) => {
      const parts = rig();
      await answerIn(parts, 30_000, 3);
      const call = hang(parts.circuit);
      parts.clock.advance(10_000);
      await call.fail(
        new TypeError('failed', { cause: Object.assign(new Error(message), { code }) }),
      );
      expect(parts.circuit.snapshot().totals.failure).toBe(1);
    },
  );

  it('sees an outage of a very busy circuit', () => {
    const { circuit, clock } = rig();
    succeed(circuit, 40_000);
    fail(circuit);
    clock.advance(300);
    expect(failuresToOpen(circuit)).toBe(199);
  });
});
