// Everyday situations in which a breaker can lose to having none. No circuit has any option.
import {
  between,
  count,
  frozenIn,
  NEVER,
  pool,
  share,
  simulate,
  type Call,
  type Simulation,
} from '../support/simulation';

const SEEDS = [1, 2, 3];
const WAYS = SEEDS.flatMap((seed) => (['call', 'execute'] as const).map((way) => ({ way, seed })));

describe.each(WAYS)('through $way, with seed $seed', ({ way, seed }) => {
  const run = <T>(scenario: (sim: Simulation) => Promise<T>) =>
    simulate({ retry: 0, seed }, scenario);
  const arrivals = seed === 1 ? 'even' : 'Poisson';
  const traffic = (sim: Simulation, rate: number, seconds: number, path?: string) =>
    sim.traffic({ rate, seconds, arrivals }, () => sim[way](path));

  /** Ten calls a second at 50 ms, which no count includes. */
  async function warmUp(sim: Simulation) {
    sim.origin = () => sim.ok(50);
    await traffic(sim, 10, 60);
    sim.calls.length = 0;
  }

  it('batches through a pool are all served again 70 s after a stall', async () => {
    const calls = await run(async (sim) => {
      const [stallAt, work] = [60_000 + 700 * (seed - 1), [20, 50, 100][seed - 1]];
      sim.origin = pool(5, () => sim.ok(work).after);
      const { origin } = sim;
      sim.origin = (request) => {
        const isStalled = request.at + 1500 > stallAt && request.at < stallAt + 8000;
        const { after } = origin(isStalled ? { ...request, at: stallAt + 8000 } : request);
        return { status: 200, after: after + (isStalled ? stallAt + 8000 - request.at : 0) };
      };
      await sim.traffic({ rate: 1 / 3, seconds: 400 }, () => {
        for (let query = 0; query < 60; query++) void sim[way]();
      });
      return between(sim.calls, stallAt + 78_000);
    });
    expect(share(calls, 'refused')).toBe(0);
  });

  describe('a burst that meets 429 with Retry-After: 60', () => {
    const LIMITED = { status: 429, after: 5, headers: { 'retry-after': '60' } };
    const afterBurst = (isOver: boolean) =>
      run(async (sim) => {
        sim.origin = () => LIMITED;
        await traffic(sim, 12, 2);
        sim.calls.length = 0;
        if (isOver) sim.origin = () => sim.ok(50);
        await traffic(sim, 2, isOver ? 60 : 300);
        await sim.sleep(100);
        return sim.calls;
      });

    it('costs the calls after it little', async () => {
      expect(share(await afterBurst(true), 'served')).toBeGreaterThanOrEqual(0.9);
    });

    it('has 97% of them stopped if the 429s last', async () => {
      expect(share(await afterBurst(false), 'refused')).toBeGreaterThanOrEqual(0.97);
    });
  });

  it.each([
    [0.5, 1],
    [0.5, 50],
    [0.8, 1],
    [0.8, 10],
    [0.8, 50],
  ])(
    'where %d of the calls fail at once, at %i a second, 80%% of the rest are served',
    async (risk, rate) => {
      const good = await run(async (sim) => {
        await warmUp(sim);
        const calls: Promise<Call>[] = [];
        sim.origin = ({ path }) => (path.endsWith('#bad') ? { status: 500, after: 2 } : sim.ok(50));
        await sim.traffic({ rate, seconds: rate > 1 ? 120 : 600, arrivals }, () =>
          sim.random() < risk ? sim[way]('/items#bad') : calls.push(sim[way]()),
        );
        return Promise.all(calls);
      });
      expect(share(good, 'served')).toBeGreaterThanOrEqual(0.8);
    },
  );

  it('two workers that slow down open it as an overload, though nothing fails', async () => {
    const { calls, openings } = await run(async (sim) => {
      let work = 50;
      sim.origin = pool(2, () => work);
      await traffic(sim, 10, 60);
      [work, sim.calls.length] = [400, 0];
      await traffic(sim, 10, 120);
      return sim;
    });
    const timely = calls.filter(({ end, took }) => end === 'served' && took! <= 2000);
    expect(openings[0].reason).toBe('overload');
    expect(timely.length / calls.length).toBeGreaterThanOrEqual(0.2);
  });

  it('a freeze does not hide the next', async () => {
    const calls = await run(async (sim) => {
      const spans: [number, number][] = [
        [60_000, 90_000],
        [105_000, 135_000],
      ];
      sim.origin = frozenIn(spans, () => sim.ok(50));
      await traffic(sim, [10, 2, 50][seed - 1], 140);
      return between(sim.calls, ...spans[1]);
    });
    expect(share(calls, 'refused')).toBeGreaterThanOrEqual(0.6);
  });

  it.each([0.2, 2, 30])(
    'a cold start with a heavy tail, at %d a second, is left alone',
    async (rate) => {
      const calls = await run(async (sim) => {
        const { originRandom: random } = sim;
        sim.origin = () => ({
          status: 200,
          after: random() < 0.2 ? 1000 : 20_000 + 100_000 * random(),
        });
        await traffic(sim, rate, rate > 2 ? 200 : 600);
        return sim.calls;
      });
      expect(share(calls, 'refused')).toBeLessThanOrEqual(0.02);
    },
  );

  it('a job of 15 s calls, every ten minutes among quick ones, stops calls at most twice', async () => {
    const alarms = await run(async (sim) => {
      await warmUp(sim);
      sim.origin = ({ path }) => sim.ok(path.endsWith('#job') ? 15_000 : 50);
      let jobsWithAlarm = 0;
      for (let job = 0; job < 7; job++) {
        const before = sim.openings.length;
        await Promise.all([traffic(sim, 0.5, 600), traffic(sim, 5, 20, '/items#job')]);
        if (sim.openings.length > before) jobsWithAlarm++;
      }
      return jobsWithAlarm;
    });
    expect(alarms).toBeLessThanOrEqual(2);
  });

  it.each([
    ['errors', { status: 503, after: 5 }],
    ['a hang', NEVER],
  ])('long polls take no room from short calls after %s with a relapse', async (_, trouble) => {
    const calls = await run(async (sim) => {
      const healthy: Simulation['origin'] = ({ path }) => sim.ok(path === '/poll' ? 30_000 : 50);
      const poll = async () => {
        while (sim.now < 400_000) {
          const { end } = await Promise.race([
            sim[way]('/poll'),
            sim.sleep(45_000).then(() => ({ end: '' })),
          ]);
          await sim.sleep(end === 'served' ? 1 : 1000 * sim.random());
        }
      };
      sim.origin = healthy;
      for (let poller = 0; poller < 20; poller++) void sim.sleep(1500 * poller).then(poll);
      await traffic(sim, 10, 120);
      for (let spell = 0; spell < 2; spell++) {
        sim.origin = () => trouble;
        while (sim.circuit.state === 'closed') await traffic(sim, 10, 0.1);
        sim.origin = healthy;
        while (sim.circuit.state !== 'closed') await traffic(sim, 10, 0.1);
      }
      sim.calls.length = 0;
      await traffic(sim, 10, 60);
      await sim.sleep(100);
      return sim.calls.filter(({ path }) => path !== '/poll');
    });
    expect(share(calls, 'served')).toBeGreaterThanOrEqual(0.9);
  });

  it('a batch of calls that never settle costs one break at most', async () => {
    const { openings, calls } = await run(async (sim) => {
      await warmUp(sim);
      sim.origin = () => NEVER;
      for (let call = 0; call < 50; call++) void sim[way]();
      await sim.sleep(8000);
      [sim.origin, sim.calls.length] = [() => sim.ok(50), 0];
      await traffic(sim, 5, 120);
      return sim;
    });
    expect(openings.length).toBeLessThanOrEqual(1);
    expect(count(between(calls, 75_000), 'refused')).toBe(0);
  });

  it('calls that never settle do not keep the slot of a limit', async () => {
    const calls = await run(async (sim) => {
      await warmUp(sim);
      while (!sim.circuit.snapshot().limit) {
        const isDown = sim.circuit.state === 'closed';
        sim.origin = () => (isDown ? { status: 503, after: 5 } : sim.ok(50));
        await sim[way]();
        await sim.sleep(100);
      }
      sim.origin = () => NEVER;
      await Promise.race([sim[way](), sim.sleep(1)]);
      [sim.origin, sim.calls.length] = [() => sim.ok(50), 0];
      await traffic(sim, 10, 60);
      return sim.calls;
    });
    expect(share(calls, 'refused')).toBeLessThan(0.1);
  });
});

it('calls that wait out a retryDelay are no hang', async () => {
  const { openings, calls } = await simulate({ retry: 1, retryDelay: 10_000 }, async (sim) => {
    await sim.traffic({ rate: 10, seconds: 10 });
    [sim.origin, sim.calls.length] = [() => ({ code: 'ECONNRESET', after: 5 }), 0];
    for (let call = 0; call < 5; call++) void sim.call();
    await sim.sleep(100);
    sim.origin = () => sim.ok(40);
    await sim.traffic({ rate: 2, seconds: 15 }, () => sim.circuit.available);
    return sim;
  });
  expect([openings, count(calls, 'served')]).toEqual([[], 5]);
});
