import type { CircuitOptions } from 'ofetch-breaker';
import {
  answerIn,
  TIMEOUT,
  fail,
  failuresToOpen,
  hang,
  recover,
  refusal,
  rig,
  succeed,
} from '../support/circuit-rig';
import { count, simulate, type Simulation } from '../support/simulation';

/** A circuit that has been through `outages` openings, each ended by its first probe. */
function recovered(outages: number, options?: CircuitOptions) {
  const parts = rig(options);
  for (let outage = 0; outage < outages; outage++) {
    failuresToOpen(parts.circuit);
    recover(parts);
  }
  return parts;
}

describe('probation', () => {
  it('opens on the first failure after a close, as a relapse', () => {
    const { circuit } = recovered(1);
    expect([failuresToOpen(circuit), circuit.snapshot().reason]).toEqual([1, 'relapse']);
  });

  it('asks for five failures again after two successes', () => {
    const { circuit } = recovered(1);
    succeed(circuit, 2);
    expect(failuresToOpen(circuit)).toBe(5);
  });

  it('is over after 10 s', () => {
    const { circuit, clock } = recovered(1);
    clock.advance(10_000);
    expect([failuresToOpen(circuit), circuit.snapshot().reason]).toEqual([5, 'failures']);
  });

  it.each([
    ['come ever later', [400, 800, 1200, 1600, 2000], ['open', 'overload']],
    ['are all as slow', [900, 900, 900, 900, 900], ['closed', undefined]],
    ['are slow now and then', [900, 1200, 100, 1500, 1800], ['closed', undefined]],
  ])(
    'after a queue and its limit, with answers that %s, opens only on a queue',
    async (_, latencies, expected) => {
      const parts = rig();
      const { circuit, clock } = parts;
      await answerIn(parts, 100, 50);
      await answerIn(parts, 1500, 1);
      clock.advance(10_000);
      const calls = Array.from({ length: 5 }, () => hang(circuit));
      clock.advance(2000);
      await Promise.all(calls.map((call) => call.fail(TIMEOUT)));
      recover(parts);
      expect(circuit.snapshot().limit).toBe(1);
      while (circuit.snapshot().limit) clock.advance(100);
      for (const ms of latencies) if (circuit.state === 'closed') await answerIn(parts, ms, 1);
      expect([circuit.state, circuit.snapshot().reason]).toEqual(expected);
    },
  );

  it('leaves a numeric threshold as it is', () => {
    expect(failuresToOpen(recovered(1, { threshold: 3 }).circuit)).toBe(3);
  });

  it('does not follow a break by hand', () => {
    const parts = rig();
    parts.circuit.open();
    recover(parts);
    expect(failuresToOpen(parts.circuit)).toBe(5);
  });
});

describe('the limit on calls in flight', () => {
  it('applies only after a relapse, from one call, and shows in the event and the snapshot', () => {
    expect(recovered(1).circuit.snapshot()).not.toHaveProperty('limit');
    const onClosed = jest.fn();
    const { circuit } = recovered(2, { onClosed });
    expect(onClosed.mock.calls.map(([event]) => event.limit)).toEqual([undefined, 1]);
    hang(circuit);
    expect(refusal(circuit).retryAfter).toBeGreaterThan(0);
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', limit: 1, totals: { refused: 1 } });
  });

  it.each([{ breakDuration: 1000 }, { breakDurationGenerator: () => 1000 }])(
    'never applies under a chosen break (%#)',
    (options) => {
      const { circuit } = recovered(2, options);
      for (let call = 0; call < 10; call++) circuit.acquire();
      expect(circuit.snapshot()).not.toHaveProperty('limit');
    },
  );

  it('does not apply to a dependency that is quite up, and then quite down again', () => {
    const parts = recovered(1);
    succeed(parts.circuit, 10);
    failuresToOpen(parts.circuit);
    parts.clock.advance(5000);
    fail(parts.circuit);
    recover(parts);
    expect(parts.circuit.snapshot()).not.toHaveProperty('limit');
  });

  it('leaves room for a whole batch that has waited for the probe', async () => {
    const { circuit, clock } = recovered(1);
    failuresToOpen(circuit);
    clock.advance(120_000);
    const batch = Array.from({ length: 1000 }, () => circuit.execute(async () => 'served'));
    expect(new Set(await Promise.all(batch))).toEqual(new Set(['served']));
  });

  it('is lifted by close()', () => {
    const { circuit } = recovered(2);
    circuit.close();
    expect(circuit.snapshot()).not.toHaveProperty('limit');
  });

  it('is held for 2 s at most by a permit that is never settled', () => {
    const { circuit, clock } = recovered(2);
    circuit.acquire();
    const seen = [1999, 1].map((ms) => (clock.advance(ms), circuit.available));
    expect(seen).toEqual([false, true]);
  });
});

describe('after an overload that ended in timeouts', () => {
  /** The calls of the last 30 s of three minutes, in which the origin answers as `lasting` says. */
  function afterwards(lasting: (sim: Simulation) => Simulation['origin']) {
    return simulate({ retry: 0, timeout: 2000 }, async (sim) => {
      const traffic = (seconds: number) => sim.traffic({ rate: 30, seconds, arrivals: 'Poisson' });
      sim.origin = () => sim.ok(100);
      await traffic(20);
      let freeAt = 0;
      sim.origin = ({ at }) => ({ status: 200, after: (freeAt = Math.max(freeAt, at) + 100) - at });
      sim.calls.length = 0;
      await traffic(60);
      const servedInOverload = count(sim.calls, 'served');
      sim.origin = lasting(sim);
      await traffic(90);
      sim.calls.length = 0;
      await traffic(30);
      return { servedInOverload, refused: count(sim.calls, 'refused') };
    });
  }

  it.each<[string, (sim: Simulation) => Simulation['origin']]>([
    ['is well again', (sim) => () => sim.ok(100)],
    ['has become ten times slower for good', (sim) => () => sim.ok(1000)],
    [
      'keeps failing a quarter of its calls',
      (sim) => () => ({ ...sim.ok(100), status: sim.originRandom() < 0.25 ? 500 : 200 }),
    ],
    [
      'keeps leaving a quarter of its calls to time out',
      (sim) => () => sim.ok(sim.originRandom() < 0.25 ? 9000 : 100),
    ],
    [
      'takes ten times as long for a third of its calls',
      (sim) => () => sim.ok(sim.originRandom() < 0.33 ? 1000 : 100),
    ],
  ])('an origin that %s is not limited any more', async (_, lasting) => {
    const { servedInOverload, refused } = await afterwards(lasting);
    // Its capacity was 600 calls, and its queue passes the timeout after the first 30 or so.
    expect(servedInOverload).toBeGreaterThan(400);
    expect(refused).toBe(0);
  });
});
