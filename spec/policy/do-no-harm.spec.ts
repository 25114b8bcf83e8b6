// Traffic on which a breaker can do worse than none. The client has no circuit options.
import {
  count,
  NEVER,
  share,
  simulate,
  type Answer,
  type Arrivals,
  type Call,
  type Simulation,
  type SimulationOptions,
} from '../support/simulation';

/** One reading of a kind of traffic. `retry` is how often ofetch retries a GET; its default is 1. */
type Model = { latency: number; arrivals: Arrivals; leadIn: boolean; retry: 0 | 1 };

const MODELS: Model[] = [
  { latency: 10, arrivals: 'even', leadIn: true, retry: 0 },
  { latency: 50, arrivals: 'Poisson', leadIn: true, retry: 1 },
  { latency: 50, arrivals: 'Poisson', leadIn: false, retry: 0 },
  { latency: 200, arrivals: 'even', leadIn: false, retry: 1 },
  { latency: 200, arrivals: 'Poisson', leadIn: true, retry: 0 },
  { latency: 20, arrivals: 'Poisson', leadIn: false, retry: 1 },
];
const MODEL = '$latency ms, $arrivals arrivals, lead-in $leadIn, $retry retries';

/** Each of `MODELS`, with the details at its index. */
const modelsWith = <T>(details: T[]) => details.map((it, index) => ({ ...MODELS[index], ...it }));

/** A healthy origin and, if the model has a lead-in, 15 s of traffic that no count includes. */
async function begin(sim: Simulation, model: Model, rate: number, start?: () => unknown) {
  sim.origin = () => sim.ok(model.latency);
  if (model.leadIn) await sim.traffic({ rate, seconds: 15, arrivals: model.arrivals }, start);
  sim.calls.length = 0;
}

/** The successes of a scenario, as a share of those that it has with plain ofetch. */
async function successesKept(
  { retry }: SimulationOptions,
  scenario: (sim: Simulation) => Promise<void>,
) {
  const served = (breaker: boolean) =>
    simulate({ retry, breaker }, async (sim) => {
      await scenario(sim);
      await sim.sleep(5000);
      return count(sim.calls, 'served');
    });
  const withNoBreaker = await served(false);
  expect(withNoBreaker).toBeGreaterThan(100);
  return (await served(true)) / withNoBreaker;
}

describe('an origin that takes 40 calls a second and turns the rest away', () => {
  const LIMIT = 40;
  /** Each makes a function that says whether a request at a given time is let in. */
  const LIMITERS = {
    'fixed window'() {
      let [second, used] = [0, 0];
      return (now: number) => {
        if (Math.floor(now / 1000) > second) [second, used] = [Math.floor(now / 1000), 0];
        return ++used <= LIMIT;
      };
    },
    'sliding window'() {
      const admitted: number[] = [];
      return (now: number) => {
        if (now - (admitted.at(-LIMIT) ?? -Infinity) < 1000) return false;
        admitted.push(now);
        return true;
      };
    },
    'token bucket'() {
      let [tokens, filledAt] = [LIMIT, 0];
      return (now: number) => {
        tokens = Math.min(LIMIT, tokens + ((now - filledAt) * LIMIT) / 1000);
        filledAt = now;
        if (tokens < 1) return false;
        tokens--;
        return true;
      };
    },
  };
  const models = modelsWith([
    { limiter: 'fixed window', rejections: 'fast' },
    { limiter: 'token bucket', rejections: 'fast' },
    { limiter: 'sliding window', rejections: 'slow' },
    { limiter: 'fixed window', rejections: 'slow' },
    { limiter: 'token bucket', rejections: 'slow' },
    { limiter: 'sliding window', rejections: 'fast' },
  ]);

  describe.each([
    { status: 429, rate: 48, seconds: 60 },
    { status: 429, rate: 100, seconds: 40 },
    { status: 503, rate: 100, seconds: 40 },
    { status: 503, rate: 300, seconds: 30 },
  ])('with $status, when $rate are offered', ({ status, rate, seconds }) => {
    it.each(models)(
      `keeps 80% of its successes: $limiter, $rejections rejections, ${MODEL}`,
      async (model) => {
        const kept = await successesKept(model, async (sim) => {
          await begin(sim, model, 30);
          const admits = LIMITERS[model.limiter]();
          sim.origin = ({ at }) => {
            const answer = sim.ok(model.latency);
            if (admits(at)) return answer;
            return { status, after: model.rejections === 'fast' ? 2 : answer.after };
          };
          await sim.traffic({ rate, seconds, arrivals: model.arrivals });
        });
        expect(kept).toBeGreaterThanOrEqual(0.8);
      },
    );
  });
});

describe('one instance of three that fails fast, under 18 calls at once every 2 s', () => {
  it.each(
    modelsWith([
      { balancer: 'round robin', status: 503 },
      { balancer: 'round robin', status: undefined },
      { balancer: 'round robin', status: 502 },
      { balancer: 'random', status: 503 },
      { balancer: 'random', status: undefined },
      { balancer: 'random', status: 500 },
    ]),
  )(`leaves 80% of the successes: $balancer, status $status, ${MODEL}`, async (model) => {
    const kept = await successesKept(model, async (sim) => {
      const batch = () => Array.from({ length: 18 }, () => sim.call());
      await begin(sim, model, 0.5, batch);
      let turn = 0;
      sim.origin = () => {
        const instance = model.balancer === 'random' ? sim.originRandom() * 3 : turn++ % 3;
        return instance < 1 ? { status: model.status, after: 2 } : sim.ok(model.latency);
      };
      await sim.traffic({ rate: 0.5, seconds: 120, arrivals: model.arrivals }, batch);
    });
    expect(kept).toBeGreaterThanOrEqual(0.8);
  });
});

describe('a worker that repeats an always-500 message exactly when retryAfter ends', () => {
  // `pause` is the worker's wait after a 500. One that waits needs an outage to open the circuit.
  it.each(
    modelsWith([
      { path: '/messages', pause: 1000, outage: 2, rate: 10 },
      { path: '/messages', pause: 200, outage: 2, rate: 5 },
      { path: '/messages', pause: 0, outage: 0, rate: 20 },
      { path: '/messages', pause: 0, outage: 2, rate: 5 },
      { path: '/imports', pause: 0, outage: 0, rate: 2 },
      { path: '/imports', pause: 0, outage: 2, rate: 10 },
    ]),
  )(
    `leaves 80% of $rate other messages a second: to $path, pause $pause ms, outage $outage s, ${MODEL}`,
    async (model) => {
      const kept = await successesKept(model, async (sim) => {
        const { rate, arrivals, latency } = model;
        const post = (path: string, body: string) => sim.call(path, { method: 'POST', body });
        const others = () => post('/messages', 'good');
        await begin(sim, model, rate, others);

        const mendedAt = sim.now + model.outage * 1000;
        sim.origin = ({ body, at }) =>
          body === 'bad' || at < mendedAt ? { ...sim.ok(latency), status: 500 } : sim.ok(latency);
        const end = sim.now + 120_000;
        const worker = async () => {
          while (sim.now < end) {
            const { retryAfter } = await post(model.path, 'bad');
            await sim.sleep(Math.max(1, retryAfter ?? model.pause));
          }
        };
        await Promise.all([worker(), sim.traffic({ rate, seconds: 120, arrivals }, others)]);
      });
      expect(kept).toBeGreaterThanOrEqual(0.8);
    },
  );
});

describe('one kind of call that always fails, with 90% of the traffic', () => {
  const RATES = [{ rate: 20 }, { rate: 50 }, { rate: 20 }, { rate: 10 }, { rate: 5 }, { rate: 30 }];

  /**
   * The share of the healthy calls that is refused in two minutes. With no lead-in, five failures may be
   * all that a new circuit has seen, and rightly open it: that one break is left out.
   */
  function healthyRefused(
    model: Model & { rate: number },
    kinds: (sim: Simulation) => {
      failing(): Promise<Call>;
      healthy(): Promise<Call>;
      origin: Simulation['origin'];
    },
  ) {
    return simulate({ retry: model.retry }, async (sim) => {
      const { failing, healthy, origin } = kinds(sim);
      const calls: Promise<Call>[] = [];
      const either = () => (sim.random() < 0.9 ? failing() : calls.push(healthy()));
      await begin(sim, model, model.rate, either);
      calls.length = 0;
      sim.origin = origin;
      await sim.traffic({ rate: model.rate, seconds: 120, arrivals: model.arrivals }, either);
      const counted = (await Promise.all(calls)).filter(({ at }) => model.leadIn || at > 3000);
      return share(counted, 'refused');
    });
  }

  it.each(modelsWith(RATES))(
    `does not cut off /cart when it is /recs/<id>: $rate a second, ${MODEL}`,
    async (model) => {
      const refused = await healthyRefused(model, (sim) => ({
        failing: () => sim.call(`/recs/${Math.floor(sim.random() * 100_000)}`),
        healthy: () => sim.call('/cart'),
        origin: ({ path }) => ({ ...sim.ok(model.latency), status: path === '/cart' ? 200 : 500 }),
      }));
      expect(refused).toBe(0);
    },
  );

  it.each(
    modelsWith(RATES.map((it, i) => ({ ...it, header: i % 3 ? 'authorization' : 'x-api-key' }))),
  )(
    `does not cut off one API key when it is another's 429s: $header, $rate a second, ${MODEL}`,
    async (model) => {
      const refused = await healthyRefused(model, (sim) => ({
        failing: () => sim.call('/items', { headers: { [model.header]: 'spent' } }),
        healthy: () => sim.call('/items', { headers: { [model.header]: 'good' } }),
        origin: ({ headers }) =>
          headers.get(model.header) === 'good' ? sim.ok(model.latency) : { status: 429, after: 5 },
      }));
      expect(refused).toBe(0);
    },
  );
});

describe('a caller whose timeout is 10 ms, on an origin that takes 200', () => {
  it.each(
    modelsWith([
      { by: 'timeout', rate: 18, otherRate: 2 },
      { by: 'timeout', rate: 10, otherRate: 10 },
      { by: 'timeout', rate: 10, otherRate: 2 },
      { by: 'signal', rate: 10, otherRate: 5 },
      { by: 'signal', rate: 50, otherRate: 0.5 },
      { by: 'timeout', rate: 45, otherRate: 5 },
    ]).map((model) => ({ ...model, latency: 200 })),
  )(
    `gets no other call refused: $rate a second by $by, beside $otherRate, ${MODEL}`,
    async (model) => {
      const others = await simulate({ retry: model.retry }, async (sim) => {
        await begin(sim, model, model.otherRate);
        const calls: Promise<Call>[] = [];
        const impatient = () =>
          model.by === 'timeout'
            ? { timeout: 10 }
            : { signal: sim.abortAfter(10, new DOMException('Too slow', 'TimeoutError')) };
        const span = { seconds: 30, arrivals: model.arrivals };
        await Promise.all([
          sim.traffic({ ...span, rate: model.otherRate }, () => calls.push(sim.call())),
          sim.traffic({ ...span, rate: model.rate }, () => sim.call('/items', impatient())),
        ]);
        return Promise.all(calls);
      });
      expect(share(others, 'served')).toBe(1);
    },
  );
});

describe('1,000 calls at once, two minutes after the last call of an outage', () => {
  const DOWN = { status: 503, after: 5 };

  function burst(model: Model, answer: (sim: Simulation) => Answer) {
    return simulate({ retry: model.retry }, async (sim) => {
      await begin(sim, model, 10);
      sim.origin = () => DOWN;
      await sim.traffic({ rate: 10, seconds: 20, arrivals: model.arrivals });
      await sim.sleep(120_000);
      const refusedInOutage = count(sim.calls, 'refused');

      sim.origin = () => answer(sim);
      sim.calls.length = sim.sent.length = 0;
      for (let call = 0; call < 1000; call++) void sim.call();
      await sim.sleep(3000);
      return { refusedInOutage, calls: sim.calls, sent: sim.sent.length };
    });
  }

  it.each(MODELS)(`are all served if the origin is back: ${MODEL}`, async (model) => {
    const { refusedInOutage, calls } = await burst(model, (sim) => sim.ok(model.latency));
    expect(refusedInOutage).toBeGreaterThan(0);
    expect(count(calls, 'served')).toBe(1000);
  });

  it.each(
    modelsWith([
      { fault: 'answers 503', answer: DOWN },
      { fault: 'refuses connections', answer: { after: 1 } },
      { fault: 'hangs', answer: NEVER },
      { fault: 'answers 504 slowly', answer: { status: 504, after: 2000 } },
    ]),
  )(`reach an origin that still $fault as one request: ${MODEL}`, async (model) => {
    const { calls, sent } = await burst(model, () => model.answer);
    expect({ sent, refused: count(calls, 'refused') }).toEqual({ sent: 1, refused: 999 });
  });
});

describe('a fast origin that starts to get only calls to a new route that takes 25 s', () => {
  it.each(
    modelsWith([{ rate: 10 }, { rate: 1 }, { rate: 10 }, { rate: 0.5 }, { rate: 50 }, { rate: 3 }]),
  )(`has them all served: $rate a second, ${MODEL}`, async (model) => {
    const calls = await simulate({ retry: model.retry }, async (sim) => {
      await begin(sim, model, 10);
      sim.origin = () => ({ status: 200, after: 25_000 });
      await sim.traffic({ rate: model.rate, seconds: 70, arrivals: model.arrivals }, () =>
        sim.call(`/reports/${Math.floor(sim.random() * 100_000)}`),
      );
      await sim.sleep(30_000);
      return sim.calls;
    });
    expect(share(calls, 'served')).toBe(1);
  });
});

describe('type-ahead that cancels every call after 110 ms, for 20 s', () => {
  // The lead-in goes to `before`, and takes the model's latency. Each search then takes `takes`.
  it.each(
    modelsWith([
      { before: '/items', takes: 300 },
      { before: '/search', takes: 160 },
      { before: '/items', takes: 200 },
      { before: '/items', takes: 1000 },
      { before: '/search', takes: 200 },
    ]),
  )(`gets no call refused: searches of $takes ms after $before, ${MODEL}`, async (model) => {
    const { typed, last } = await simulate({ retry: model.retry }, async (sim) => {
      await begin(sim, model, 5, () => sim.call(model.before));
      sim.origin = () => sim.ok(model.takes);
      await sim.traffic({ rate: 1000 / 110, seconds: 20, arrivals: model.arrivals }, () =>
        sim.call(`/search?q=${sim.calls.length}`, { signal: sim.abortAfter(110) }),
      );
      const typed = [...sim.calls];
      return { typed, last: await sim.call('/search?q=done') };
    });
    expect(share(typed, 'failed')).toBe(1);
    expect(last.end).toBe('served');
  });
});

describe('a process that stalls for 10 s with calls in flight', () => {
  it.each(
    modelsWith([
      { rate: 50, timeout: undefined },
      { rate: 10, timeout: undefined },
      { rate: 50, timeout: undefined },
      { rate: 50, timeout: 2000 },
      { rate: 20, timeout: 2000 },
      { rate: 1, timeout: undefined },
    ]),
  )(`refuses no call: $rate a second, timeout $timeout, ${MODEL}`, async (model) => {
    const { rate, arrivals, retry, timeout } = model;
    const calls = await simulate({ retry, timeout }, async (sim) => {
      await begin(sim, model, rate);
      const traffic = sim.traffic({ rate, seconds: 25, arrivals });
      await sim.sleep(2000);
      for (let call = 0; call < 20; call++) void sim.call();
      await sim.sleep(1);
      sim.stall(10_000);
      // The code that blocked the loop goes on to make calls, before any answer can be read.
      for (let call = 0; call < 20; call++) void sim.call();
      await traffic;
      await sim.sleep(5000);
      return sim.calls;
    });
    expect(share(calls, 'refused')).toBe(0);
    expect(count(calls, 'pending')).toBe(0);
  });
});

describe('a healthy /cart beside trouble that has 90% of the traffic', () => {
  type Start = (sim: Simulation) => Promise<Call>;
  const pick = (sim: Simulation, choices: number) => Math.floor(sim.random() * choices);
  const asUser = (sim: Simulation) => ({ headers: { authorization: `user ${pick(sim, 200)}` } });
  const slug = (sim: Simulation) => [0, 1, 2].map(() => 'abcdefghijklmnop'[pick(sim, 16)]).join('');
  const cart: Start = (sim) => sim.call('/cart');
  const BROKEN = { status: 500, after: 40 };

  it.each<[string, Start, Start, Answer]>([
    [
      'a route that fails for 200 users',
      (sim) => sim.call('/recs/1', asUser(sim)),
      (sim) => sim.call('/cart', asUser(sim)),
      BROKEN,
    ],
    ['a route with names in its paths', (sim) => sim.call(`/recs/${slug(sim)}`), cart, BROKEN],
    ['two routes that fail', (sim) => sim.call(pick(sim, 2) ? '/recs' : '/ads'), cart, BROKEN],
    ['a route that hangs', (sim) => sim.call('/recs'), cart, NEVER],
  ])('loses at most 2%% of its calls to %s', async (_, troubled, healthy, answer) => {
    const calls = await simulate({}, async (sim) => {
      const carts: Promise<Call>[] = [];
      const either = () => (sim.random() < 0.9 ? troubled(sim) : carts.push(healthy(sim)));
      await begin(sim, MODELS[1], 10, either);
      sim.origin = ({ path }) => (path === '/cart' ? sim.ok(50) : answer);
      await sim.traffic({ rate: 10, seconds: 300, arrivals: 'Poisson' }, either);
      return Promise.all(carts);
    });
    expect(share(calls, 'refused')).toBeLessThanOrEqual(0.02);
  });
});

it('serves 1,000 calls at once, two minutes after the last call of a hang', async () => {
  const calls = await simulate({}, async (sim) => {
    await begin(sim, MODELS[1], 10);
    sim.origin = () => NEVER;
    await sim.traffic({ rate: 10, seconds: 20 });
    await sim.sleep(120_000);
    sim.origin = () => sim.ok(50);
    return Promise.all(Array.from({ length: 1000 }, () => sim.call()));
  });
  expect(count(calls, 'served')).toBe(1000);
});

it('cuts off a dead origin whose one answer was slower than the timeout of its callers', async () => {
  const calls = await simulate({}, async (sim) => {
    sim.origin = () => ({ status: 200, after: 3000 });
    await sim.call();
    sim.origin = () => NEVER;
    await sim.traffic({ rate: 5, seconds: 200 }, () => sim.call('/items', { timeout: 2000 }));
    return sim.calls;
  });
  expect(share(calls, 'refused')).toBeGreaterThan(0.8);
});

it('sees an outage of every route soon, though a moment ago one of them had been failing alone', async () => {
  const calls = await simulate({ retry: 0 }, async (sim) => {
    const any = () => sim.call(['/a', '/b', '/c', '/d'][Math.floor(sim.random() * 4)]);
    const troubles: Simulation['origin'][] = [
      ({ path }) => ({ status: path === '/a' ? 200 : 500, after: 20 }),
      () => NEVER,
      () => sim.ok(20),
      () => ({ status: 503, after: 5 }),
    ];
    await begin(sim, MODELS[1], 20, any);
    const spells: Call[][] = [];
    for (const origin of troubles) {
      sim.origin = origin;
      await sim.traffic({ rate: 20, seconds: 40 }, any);
      spells.push(sim.calls.splice(0));
    }
    return [spells[1], spells[3]];
  });
  for (const spell of calls) expect(share(spell, 'refused')).toBeGreaterThan(0.75);
});
