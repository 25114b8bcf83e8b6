// A scenario's times are in seconds: its trouble begins at `start`, is `mended`, and calls come until
// `end`. `setUp(arm, programs)` gives one arm's stage: `call(arrival)`, and `events` by their second.
import { random, steady } from './arrivals.mjs';
import { startRateLimiter } from './nginx.mjs';
import { Upstream } from './upstream.mjs';

/** A stage on an upstream with these settings, to which `eventsOn(upstream)` happen. */
const onUpstream = (settings, eventsOn, timeout) => async (arm, programs) => {
  const upstream = await Upstream.start(programs, settings);
  const get = arm.http(upstream.url, timeout);
  const call = ({ name, id }) => get(name === 'health' ? '/health' : `/${name}/${id}`);
  return { call, events: eventsOn(upstream) };
};

const KEYS = 600;

export const httpScenarios = [
  {
    name: 'Killed upstream',
    start: 20,
    mended: 50,
    end: 80,
    calls: random('items', { rate: 20, to: 80 }),
    setUp: onUpstream({ work: 20 }, (upstream) => ({
      20: () => upstream.kill(),
      50: () => upstream.start(),
    })),
  },
  {
    name: 'Frozen twice',
    start: 20,
    mended: 95,
    end: 125,
    calls: random('items', { rate: 20, to: 125 }),
    setUp: onUpstream({ work: 20 }, (upstream) => ({
      20: () => upstream.signal('SIGSTOP'),
      50: () => upstream.signal('SIGCONT'),
      65: () => upstream.signal('SIGSTOP'),
      95: () => upstream.signal('SIGCONT'),
    })),
  },
  {
    name: 'Burst at a rate limit',
    needs: ['nginx'],
    start: 20,
    mended: 22,
    end: 82,
    calls: [
      ...steady('items', { rate: 2, to: 82 }),
      ...steady('items', { rate: 50, from: 20, to: 22 }),
    ],
    async setUp(arm, programs) {
      const get = arm.http(await startRateLimiter(programs, { rate: 5, retryAfter: 60 }));
      return { call: () => get('/items') };
    },
  },
  {
    name: 'Slow workers',
    start: 20,
    mended: 80,
    end: 110,
    calls: random('items', { rate: 10, to: 110 }),
    setUp: onUpstream({ work: 50, workers: 2 }, (upstream) => ({
      20: () => upstream.set({ work: 400 }),
      80: () => upstream.set({ work: 50 }),
    })),
  },
  {
    name: 'Hung route',
    start: 20,
    mended: 80,
    end: 110,
    calls: [
      ...random('orders', { rate: 20, to: 110 }),
      ...steady('health', { rate: 0.2, to: 110 }),
    ],
    setUp: onUpstream({ work: 20 }, (upstream) => ({
      20: () => upstream.set({ hung: '/orders' }),
      80: () => upstream.set({ hung: null }),
    })),
  },
  {
    name: 'Cold cache',
    start: 20,
    mended: 50,
    end: 350,
    calls: steady('items', { rate: 100, to: 350, ids: KEYS }),
    setUp: onUpstream(
      {
        work: 100,
        workers: 4,
        lifetime: 30_000,
        warm: Array.from({ length: KEYS }, (_, id) => `/items/${id}`),
      },
      (upstream) => ({
        20: () => upstream.kill(),
        50: () => upstream.start({ warm: [] }),
      }),
      1000,
    ),
  },
];
