// What users can rely on, over generated traffic. No circuit has any option. SEEDS=100 tries more.
import { logUniform, SHAPES, trafficOf, type Traffic } from '../support/generated-traffic';
import { between, frozenIn, NEVER, share, simulate } from '../support/simulation';
import type { Call, Origin, Simulation } from '../support/simulation';

const SEEDS = Array.from({ length: Number(process.env.SEEDS ?? 4) }, (_, index) => index + 1);
const EACH_SHAPE = Object.keys(SHAPES) as (keyof typeof SHAPES)[];

/** Runs a scenario with each seed. It gives what it found wrong, if anything. */
async function expectOfEachSeed(scenario: (sim: Simulation, seed: number) => Promise<unknown>) {
  const found: unknown[] = [];
  for (const seed of SEEDS) {
    const wrong = await simulate({ retry: 0, seed }, (sim) => scenario(sim, seed));
    if (wrong) found.push(JSON.stringify({ seed, wrong }, (_, it) => it?.toPrecision?.(3) ?? it));
  }
  expect(found).toEqual([]);
}

const TROUBLES: Record<string, (sim: Simulation, traffic: Traffic, ms: number) => Origin> = {
  errors: () => () => ({ status: 503, after: 5 }),
  'a rate limit': () => () => ({ status: 429, after: 5, headers: { 'retry-after': '60' } }),
  'a hang': () => () => NEVER,
  'a freeze': (sim, { origin }, ms) => frozenIn([[sim.now, sim.now + ms]], origin),
  flapping:
    (sim, { origin }) =>
    (request) =>
      sim.now % 9000 < 5000 ? { status: 503, after: 5 } : origin(request),
};

/** Health, one of the troubles, and health again. Gives the times of the trouble. */
async function incident(sim: Simulation, traffic: Traffic, trouble: string, after: number) {
  await traffic.run(120);
  const [from, seconds] = [sim.now, logUniform(sim, 10, 120)];
  sim.origin = TROUBLES[trouble](sim, traffic, seconds * 1000);
  const before = sim.circuit.explain();
  const running = traffic.run(seconds + after);
  await sim.sleep(seconds * 1000);
  sim.origin = traffic.origin;
  const to = sim.now;
  await running;
  return { from, to, before };
}

describe.each(EACH_SHAPE)('with %s', (shape) => {
  it('a healthy dependency is left alone, before and after idle hours', () =>
    expectOfEachSeed(async (sim, seed) => {
      const traffic = trafficOf(sim, shape, seed);
      await traffic.run(200);
      await sim.sleep(logUniform(sim, 1, 3) * 3_600_000);
      await traffic.run(200);
      const refused = share(sim.calls, 'refused');
      return refused > 0.02 && { refused, ...traffic.drawn, openings: sim.openings.slice(0, 4) };
    }));

  it.each(Object.keys(TROUBLES))('the harm of %s is in proportion to it', (trouble) =>
    expectOfEachSeed(async (sim, seed) => {
      const traffic = trafficOf(sim, shape, seed);
      let relapses = 0;
      const limits: { limit?: number; lasted: number }[] = [];
      sim.registry.on('closed', async ({ limit }) => {
        const [openings, lasted] = [
          sim.openings.length,
          Math.min(30_000 * 2 ** relapses++, 300_000),
        ];
        await sim.sleep(lasted + 1);
        if (limit && sim.openings.length === openings)
          limits.push({ limit: sim.circuit.snapshot().limit, lasted });
      });
      const { from, to } = await incident(sim, traffic, trouble, 300);
      const tooLong = sim.openings.filter(
        ({ at, breakDuration }) => breakDuration > Math.max(15_000, at - from),
      );
      const late = between(sim.calls, to + Math.max(15_000, to - from) + 90_000).filter(
        ({ end }) => end === 'refused',
      );
      const wrong = [...tooLong, ...limits.filter(({ limit }) => limit), ...late.slice(-1)];
      return (
        wrong.length > 0 && { from, to, wrong, ...traffic.drawn, openings: sim.openings.slice(-3) }
      );
    }),
  );
});

it.each(Object.keys(TROUBLES))('%s teaches nothing about what is normal', (trouble) =>
  expectOfEachSeed(async (sim, seed) => {
    const traffic = trafficOf(sim, 'steady', seed);
    const { before, from, to } = await incident(sim, traffic, trouble, 20);
    const after = sim.circuit.explain();
    const isChanged =
      after.patience > 1.5 * before.patience || after.usualLatency > 1.5 * before.usualLatency;
    return sim.openings.length > 0 && isChanged && { before, after, from, to, ...traffic.drawn };
  }),
);

it('a slow job raises a false alarm at most twice, however seldom it runs', () =>
  expectOfEachSeed(async (sim) => {
    const drawn = {
      gap: logUniform(sim, 300, 20_000),
      takes: logUniform(sim, 8000, 50_000),
      calls: logUniform(sim, 10, 60),
    };
    sim.origin = ({ path }) => sim.ok(path === '/job' ? drawn.takes : 50);
    let alarms = 0;
    for (let run = 0; run < 6; run++) {
      await sim.traffic({ rate: 100 / drawn.gap, seconds: drawn.gap }, () => sim.execute());
      const before = sim.openings.length;
      await sim.traffic({ rate: drawn.calls / 20, seconds: 20, arrivals: 'Poisson' }, () =>
        sim.execute('/job'),
      );
      await sim.traffic({ rate: 0.2, seconds: 60 }, () => sim.execute());
      if (sim.openings.length > before) alarms++;
    }
    return alarms > 2 && { alarms, ...drawn };
  }));

it('a dependency that serves one call in five, and fails the rest promptly, is left alone', () =>
  expectOfEachSeed(async (sim, seed) => {
    const drawn = {
      rate: logUniform(sim, 1, 30),
      works: logUniform(sim, 0.2, 0.6),
      routes: logUniform(sim, 1, 10),
    };
    sim.origin = ({ path }) => (path.endsWith('#bad') ? { status: 500, after: 2 } : sim.ok(50));
    const good: Promise<Call>[] = [];
    await sim.traffic(
      { rate: drawn.rate, seconds: Math.max(180, 600 / drawn.rate), arrivals: 'Poisson' },
      () => {
        const path = `/${'abcdefghij'[Math.floor(sim.random() * drawn.routes)]}/${sim.calls.length}`;
        const call = (to: string) => (seed % 2 ? sim.execute(to) : sim.call(to));
        return sim.random() < drawn.works ? good.push(call(path)) : call(`${path}#bad`);
      },
    );
    const served = share(await Promise.all(good), 'served');
    return served < 0.8 && { served, ...drawn };
  }));

it('calls that differ from the failing ones, and succeed, go on', () =>
  expectOfEachSeed(async (sim) => {
    const pick = <T>(list: T[]) => list[Math.floor(sim.random() * list.length)];
    const choices = {
      method: ['GET', 'POST'],
      service: ['a', 'b', 'c'],
      item: ['x', 'y', 'z', 'w'],
      key: ['k', 'l', 'm'],
    };
    const fields = Object.keys(choices);
    const broken = Object.fromEntries(
      [pick(fields), pick(fields)].map((it) => [it, pick(choices[it])]),
    );
    const drawn = {
      broken,
      rate: logUniform(sim, 2, 20),
      bad: logUniform(sim, 0.1, 0.85),
      hangs: sim.random() < 0.5,
    };
    const good: Promise<Call>[] = [];
    const call = () => {
      const asked = Object.fromEntries(fields.map((it) => [it, pick(choices[it])]));
      const { method, service, item, key } = Object.assign(
        asked,
        sim.random() < drawn.bad && broken,
      );
      const isBad = Object.keys(broken).every((it) => asked[it] === broken[it]);
      const headers = { authorization: key, 'x-request-id': String(sim.calls.length) };
      const running = sim.call(`/${service}/${item}${isBad ? '#bad' : ''}`, { method, headers });
      if (!isBad) good.push(running);
    };
    await sim.traffic({ rate: drawn.rate, seconds: 60, arrivals: 'Poisson' }, call);
    good.length = 0;
    sim.origin = ({ path }) =>
      path.endsWith('#bad') ? (drawn.hangs ? NEVER : { status: 500, after: 20 }) : sim.ok(40);
    await sim.traffic({ rate: drawn.rate, seconds: 180, arrivals: 'Poisson' }, call);
    const served = share(await Promise.all(good), 'served');
    return served < 0.97 && { served, ...drawn };
  }));

it('neither a listener nor the number of earlier calls changes a verdict', async () => {
  const endings = (seed: number, earlier: number, listens: boolean) =>
    simulate({ seed }, async (sim) => {
      if (listens) sim.registry.on('settled', () => sim.circuit.explain());
      sim.origin = () => ({ status: 200, after: 200 });
      await Promise.all(Array.from({ length: earlier }, () => sim.execute()));
      await sim.sleep(11_000);
      sim.calls.length = 0;
      await sim.traffic({ rate: 20, seconds: 5, arrivals: 'Poisson' }, () =>
        sim.execute('/items', { timeout: 10 }),
      );
      return [sim.calls.map(({ end }) => end), sim.circuit.snapshot().totals.failure];
    });
  const expected = await endings(1, 900, false);
  expect(await endings(1, 11_000, false)).toEqual(expected);
  expect(await endings(1, 11_000, true)).toEqual(expected);
});
