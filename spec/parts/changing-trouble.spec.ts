// What is broken changes, or hides among healthy calls. No circuit has any option.
import { NEVER, between, pool, share, simulate } from '../support/simulation';
import type { Simulation } from '../support/simulation';

const BROKEN = { status: 500, after: 30 };
const TERMS = { retry: 0, timeout: 2000 };

/** Calls at so many a second until `until` seconds, from `from` on. */
async function flow(sim: Simulation, rate: number, [from, until]: number[], call: () => unknown) {
  await sim.sleep(from * 1000);
  await sim.traffic({ rate, seconds: until - from, arrivals: 'Poisson' }, call);
}
const callsTo = (sim: Simulation, start: string, from: number, to: number) =>
  between(sim.calls, from * 1000, to * 1000).filter(({ path }) => path.startsWith(start));

it('finds that a part has recovered while all other calls fail', () =>
  simulate(TERMS, async (sim) => {
    sim.origin = ({ path, at }) =>
      (path === '/orders' ? at > 20_000 && at < 60_000 : at > 40_000) ? BROKEN : sim.ok(30);
    await Promise.all([
      flow(sim, 10, [0, 150], () => sim.call('/orders')),
      flow(sim, 5, [0, 150], () => sim.call('/search')),
    ]);
    expect(share(callsTo(sim, '/orders', 90, 145), 'served')).toBe(1);
    expect(share(callsTo(sim, '/search', 90, 145), 'refused')).toBeGreaterThan(0.8);
  }));

describe.each([
  ['fail', BROKEN],
  ['time out', NEVER],
])('a part whose calls %s', (_, bad) => {
  it('narrows to the one item that stays broken', () =>
    simulate(TERMS, async (sim) => {
      sim.origin = ({ path, at }) =>
        path === '/items/7' || (path !== '/health' && at > 20_000 && at < 30_000)
          ? bad
          : sim.ok(30);
      await Promise.all([
        flow(sim, 4, [0, 120], () => sim.call(`/items/${1000 + sim.calls.length}`)),
        flow(sim, 20, [30, 120], () => sim.call('/items/7')),
        flow(sim, 1, [0, 120], () => sim.call('/health')),
      ]);
      const calls = callsTo(sim, '/items', 60, 115);
      const isBad = ({ path }) => path === '/items/7';
      expect(
        share(
          calls.filter((it) => !isBad(it)),
          'served',
        ),
      ).toBe(1);
      expect(share(calls.filter(isBad), 'refused')).toBeGreaterThan(0.9);
    }));

  it('lets go of a healthy route that it had taken in', () =>
    simulate(TERMS, async (sim) => {
      sim.origin = ({ path }) => (path.startsWith('/write') ? bad : sim.ok(30));
      const post = (path) => sim.call(path, { method: 'POST' });
      await Promise.all([
        flow(sim, 5, [0, 120], () => sim.call('/read')),
        flow(sim, 10, [20, 120], () => post(`/write-${'abcdef'[Math.floor(sim.random() * 6)]}`)),
        flow(sim, 0.5, [40, 120], () => post('/login')),
      ]);
      expect(share(callsTo(sim, '/login', 60, 115), 'served')).toBe(1);
    }));
});

it('sees the queue of one route, though a health check is answered at once', () =>
  simulate({ retry: 0 }, async (sim) => {
    const work = pool(2, ({ at }) => (at > 30_000 ? 400 : 50));
    sim.origin = (request) => (request.path === '/health' ? sim.ok(5) : work(request));
    const reasons: string[] = [];
    sim.registry.on('partOpened', ({ reason }) => reasons.push(reason));
    await Promise.all([
      flow(sim, 10, [0, 120], () => sim.call('/work')),
      flow(sim, 2, [0, 120], () => sim.call('/health')),
    ]);
    const calls = callsTo(sim, '/work', 60, 115);
    const prompt = calls.filter(({ end, took }) => end === 'served' && took! < 2000);
    expect(reasons[0]).toBe('overload');
    expect(prompt.length / calls.length).toBeGreaterThan(0.3);
    expect(share(callsTo(sim, '/health', 0, 115), 'served')).toBe(1);
  }));

it.each([1, 4])('sees no queue in ever slower pages that %i workers await', (workers) =>
  simulate({}, async (sim) => {
    sim.origin = ({ path }) => ({ status: 200, after: 50 * 1.2 ** Number(path.slice(1)) });
    const job = async () => {
      for (let page = 0; page < 25; page++) await sim.execute(`/${page}`);
    };
    await Promise.all(Array.from({ length: workers }, job));
    expect([share(sim.calls, 'served'), sim.openings]).toEqual([1, []]);
  }),
);

it('holds nothing against patient callers when others pass what is left of a deadline', () =>
  simulate({ retry: 0 }, async (sim) => {
    sim.origin = () => sim.ok(300);
    const left = () => 50 + Math.floor(sim.random() * 100);
    await Promise.all([
      flow(sim, 2, [0, 90], () => sim.call('/items?patient', { timeout: 5000 })),
      flow(sim, 10, [30, 90], () => sim.call('/items', { timeout: left() })),
    ]);
    expect([share(callsTo(sim, '/items?', 0, 85), 'served'), sim.openings]).toEqual([1, []]);
  }));

it.each([
  ['a base64 body', 'body', (user) => ['/verify', { method: 'POST', body: btoa(`${user}:pass`) }]],
  ['a bare query', 'query', (user) => [`/verify?${btoa(`${user}:pass`)}`]],
  ['a map of users', 'body', (user) => ['/scores', { method: 'POST', body: { [user]: 3 } }]],
])('shows no key of %s, which is data', (_, name, request) =>
  simulate(TERMS, async (sim) => {
    sim.origin = ({ path, body }) => (/YWxp|alice/.test(path + body) ? BROKEN : sim.ok(20));
    await Promise.all([
      flow(sim, 10, [5, 15], () => sim.call(...(request('alice') as [string]))),
      flow(sim, 5, [0, 15], () => sim.call(...(request('bob') as [string]))),
    ]);
    expect(sim.circuit.explain().parts.map(({ part }) => part)).toEqual([[name]]);
  }),
);

it('says that the calls of a part fail, though they are no longer stopped', () =>
  simulate(TERMS, async (sim) => {
    let turn = 0;
    sim.origin = ({ path, at }) =>
      path === '/flaky' && at > 10_000 && (at < 20_000 || ++turn % 2) ? BROKEN : sim.ok(20);
    await Promise.all(
      ['/flaky', '/well'].map((path) => flow(sim, 10, [0, 120], () => sim.call(path))),
    );
    expect(sim.circuit.explain().summary).toContain('Calls of one part fail often');
  }));

it('lists no part after a blip of a route that nobody has called since', () =>
  simulate(TERMS, async (sim) => {
    sim.origin = ({ path, at }) => (path === '/once' && at > 10_000 ? BROKEN : sim.ok(20));
    await sim.traffic({ rate: 10, seconds: 11 }, () => sim.call('/once'));
    await sim.traffic({ rate: 1, seconds: 20 });
    expect(sim.circuit.explain().parts).toEqual([]);
  }));
