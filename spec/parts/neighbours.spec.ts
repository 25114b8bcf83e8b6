// Only what is broken is stopped. No circuit has any option.
import { CircuitBroken } from 'ofetch-breaker';
import { NEVER, share, simulate, type Answer, type Call, type Sent } from '../support/simulation';
import type { Simulation } from '../support/simulation';

const LIMITED = { status: 429, after: 5, headers: { 'retry-after': '60' } };
const BROKEN = { status: 500, after: 20 };

/** Makes a call to the broken part or to the rest. The origin knows a broken one by the word `bad`. */
type Caller = (isBad: boolean) => Promise<Call>;
type Shape = (sim: Simulation) => Caller;

const word = (sim: Simulation) =>
  Array.from({ length: 6 }, () => 'efghijklmnop'[Math.floor(sim.random() * 12)]).join('');
const name = (sim: Simulation, isBad: boolean) =>
  isBad ? 'bad' : ['one', 'two', 'six'][Math.floor(sim.random() * 3)];
const isBroken = ({ path, headers, body }: Sent) =>
  `${path} ${headers?.get('cookie')} ${headers?.get('x-api-key')} ${body}`.includes('bad');

/** As real clients do, it gives each request an id and a date. */
const get = (sim: Simulation, path: string, headers = {}, more = {}) =>
  sim.call(path, {
    headers: { 'x-request-id': word(sim), date: new Date(Date.now()).toUTCString(), ...headers },
    ...more,
  });

function users(sim: Simulation) {
  @CircuitBroken({ registry: sim.registry })
  class Users {
    async find(id: string | { tenant: string }) {
      await sim.ask(`/${JSON.stringify(id)}`);
    }
    async save(_id: string) {
      await sim.ask('/bad');
    }
  }
  return new Users();
}

const SHAPES: [string, string[], Shape][] = [
  [
    'one cookie',
    ['header cookie'],
    (sim) => (bad) => get(sim, `/${name(sim, false)}`, { cookie: `id=${bad ? 'bad' : word(sim)}` }),
  ],
  [
    'one API key',
    ['header x-api-key'],
    (sim) => (bad) => get(sim, '/items', { 'x-api-key': name(sim, bad) }),
  ],
  ['one route', ['path'], (sim) => (bad) => get(sim, `/${name(sim, bad)}/${sim.calls.length}`)],
  [
    'the writes to one route',
    ['method', 'path'],
    (sim) => (bad) => sim.call(bad ? '/bad' : '/items', { method: bad ? 'DELETE' : 'GET' }),
  ],
  [
    'one model in the path',
    ['path'],
    (sim) => (bad) =>
      get(
        sim,
        `/v1/models/${name(sim, bad)}-2.5:generate`,
        {},
        { method: 'POST', body: { text: word(sim) } },
      ),
  ],
  [
    'one operationName',
    ['body operationName'],
    (sim) => (bad) =>
      get(
        sim,
        '/graphql',
        {},
        { method: 'POST', body: { operationName: name(sim, bad), variables: { id: word(sim) } } },
      ),
  ],
  [
    'one model, after a long prompt',
    ['body model'],
    (sim) => (bad) =>
      get(
        sim,
        '/chat',
        {},
        {
          method: 'POST',
          body: { messages: [word(sim).repeat(2000)], model: name(sim, bad), stream: false },
        },
      ),
  ],
  [
    'one field of a form',
    ['body currency'],
    (sim) => (bad) =>
      get(
        sim,
        '/charges',
        {},
        { method: 'POST', body: `amount=${sim.calls.length}&currency=${name(sim, bad)}` },
      ),
  ],
  [
    'one input in a query',
    ['query q'],
    (sim) => (bad) => get(sim, `/search?q=${bad ? 'bad' : word(sim)}&page=1`),
  ],
  [
    'a crawler on names',
    ['path'],
    (sim) => (bad) => get(sim, `/${bad ? 'badges' : 'products'}/${word(sim)}`),
  ],
  [
    'one method',
    ['Users.save'],
    (sim) => {
      const service = users(sim);
      return (bad) => sim.record('', () => service[bad ? 'save' : 'find'](word(sim)));
    },
  ],
  [
    'one argument',
    ['argument 1'],
    (sim) => {
      const service = users(sim);
      return (bad) => sim.record('', () => service.find(bad ? 'bad' : word(sim)));
    },
  ],
  [
    'one field of an argument',
    ['argument 1 tenant'],
    (sim) => {
      const service = users(sim);
      return (bad) => sim.record('', () => service.find({ tenant: name(sim, bad) }));
    },
  ],
  [
    'one argument of a wrapped function',
    ['argument 1'],
    (sim) => {
      const ask = sim.circuit.wrap((id: string) => sim.ask(`/${id}`));
      return (bad) => sim.record('', () => ask(bad ? 'bad' : word(sim)));
    },
  ],
  [
    'one table',
    ['table'],
    (sim) => (bad) => {
      const table = name(sim, bad);
      return sim.execute(`/${table}`, { traits: { table } });
    },
  ],
];

/** Two minutes in which the broken part answers so, after `leadIn` seconds of health. */
function incident(shape: Shape, answer: Answer, [badRate, goodRate, leadIn]: number[], seed = 1) {
  return simulate({ retry: 0, seed }, async (sim) => {
    const call = shape(sim);
    const both = (seconds: number, bad: Promise<Call>[] = [], good: Promise<Call>[] = []) =>
      Promise.all([
        sim.traffic({ rate: badRate, seconds, arrivals: 'Poisson' }, () => bad.push(call(true))),
        sim.traffic({ rate: goodRate, seconds, arrivals: goodRate < 1 ? 'even' : 'Poisson' }, () =>
          good.push(call(false)),
        ),
      ]);
    sim.origin = () => sim.ok(40);
    await both(leadIn);
    const [before, good] = [sim.calls.length, []];
    sim.origin = (request) => (isBroken(request) ? answer : sim.ok(40));
    await both(120, [], good);
    const served: Call[] = await Promise.all(good);
    const bad = sim.calls.slice(before).filter((it) => !served.includes(it));
    return { good: served, bad, openings: sim.openings, state: [...sim.registry].at(-1)!.state };
  });
}

describe.each(SHAPES)('%s', (_, part, shape) => {
  it.each([
    ['429s', LIMITED, [10, 2, 0]],
    ['500s', BROKEN, [10, 2, 20]],
    ['500s, at a low rate', BROKEN, [2.5, 0.5, 0]],
    ['429s, beside a call every 15 s', LIMITED, [5, 1 / 15, 0]],
  ])('is stopped for %s, and its neighbours are spared', async (_, answer, rates) => {
    const { good, bad, state } = await incident(shape, answer, rates);
    expect(share(good, 'served')).toBeGreaterThanOrEqual(0.98);
    expect(share(bad, 'refused')).toBeGreaterThan(0.6);
    expect(state).toBe('closed');
    expect(bad.findLast(({ end }) => end === 'refused')?.part).toEqual(
      expect.arrayContaining(part),
    );
  });
});

describe.each(SHAPES.filter(([what]) => /one route|one method|one table|crawler/.test(what)))(
  '%s that hangs',
  (_, __, shape) => {
    it.each([
      ['a health check every 5 s', [20, 0.2, 20]],
      ['four times its traffic', [5, 20, 20]],
    ])('has 85%% of its calls refused beside %s', async (_, rates) => {
      const { good, bad, openings } = await incident(shape, NEVER, rates);
      expect(share(bad, 'refused')).toBeGreaterThanOrEqual(0.85);
      expect([share(good, 'served'), openings]).toEqual([1, []]);
    });
  },
);

it.each([
  ['hangs', NEVER],
  ['fails slowly', { status: 504, after: 3000 }],
])(
  'serves a call every 20 s beside a route that %s, though the whole has opened',
  async (_, answer) => {
    const { good, bad, openings } = await incident(SHAPES[2][2], answer, [5, 1 / 20, 30]);
    expect([share(good, 'served'), openings.length > 0]).toEqual([1, true]);
    expect(share(bad, 'refused')).toBeGreaterThan(0.8);
  },
);

it('spares a rare route that works, amid several of its service that fail', async () => {
  const shape: Shape = (sim) => (bad) => {
    const other = sim.random() < 0.15 ? '/shop/rare' : '/news';
    return get(sim, bad ? `/shop/bad-${'abcd'[Math.floor(sim.random() * 4)]}` : other);
  };
  const { good, bad } = await incident(shape, BROKEN, [10, 2, 30]);
  expect(share(good, 'served')).toBeGreaterThanOrEqual(0.98);
  expect(share(bad, 'refused')).toBeGreaterThan(0.6);
});

it.each([0.2, 0.5])('leaves a route alone that still serves %d of its calls', async (works) => {
  const served = await simulate({ retry: 0 }, async (sim) => {
    const calls: Promise<Call>[] = [];
    sim.origin = (request) => (isBroken(request) ? BROKEN : sim.ok(40));
    await Promise.all([
      sim.traffic({ rate: 2, seconds: 240, arrivals: 'Poisson' }, () => sim.call('/news')),
      sim.traffic({ rate: 10, seconds: 240, arrivals: 'Poisson' }, () =>
        sim.random() < works ? calls.push(sim.call('/shop')) : sim.call('/shop#bad'),
      ),
    ]);
    return share(await Promise.all(calls), 'served');
  });
  expect(served).toBeGreaterThanOrEqual(0.8);
});

it('refuses nothing of a first batch of 12 s calls on a method that has never run', async () => {
  const calls = await simulate({}, async (sim) => {
    const service = users(sim);
    sim.origin = (request) => sim.ok(isBroken(request) ? 12_000 : 20);
    const find = () => sim.record('', () => service.find('one'));
    await sim.traffic({ rate: 5, seconds: 30 }, find);
    await sim.traffic({ rate: 5, seconds: 40 }, () => sim.record('', () => service.save('one')));
    return sim.calls;
  });
  expect(share(calls, 'refused')).toBe(0);
});

it('makes a part of callers whose timeout is too short', async () => {
  const calls = await simulate({ retry: 0 }, async (sim) => {
    sim.origin = () => sim.ok(200);
    await sim.traffic({ rate: 10, seconds: 20 }, () =>
      sim.call('/items', { timeout: sim.calls.length % 4 ? 10 : 2000 }),
    );
    return sim.calls;
  });
  expect(calls.findLast(({ end }) => end === 'refused')?.part).toEqual(['timeout']);
});
