// Scenarios on PostgreSQL, in the form that `http-scenarios.mjs` describes.
import { random, steady } from './arrivals.mjs';
import { createShop } from './postgres.mjs';

const REPORT_SECONDS = 12;
const REPORT_LIMIT = 25_000;

/** A class of its own for each arm, as guarding changes it. */
const shopClass = (pool) =>
  class Shop {
    async order(id) {
      return pool.query('SELECT * FROM orders WHERE id = $1', [id]);
    }

    async product(id) {
      return pool.query('SELECT * FROM products WHERE id = $1', [id]);
    }

    async report(id) {
      return pool.query('SELECT pg_sleep($1) FROM orders WHERE id = $2', [REPORT_SECONDS, id]);
    }
  };

const inShop = (poolOptions, eventsOn) => async (arm, programs) => {
  const { admin, pool } = await createShop(programs, poolOptions);
  const Shop = arm.guard(shopClass(pool), { report: REPORT_LIMIT });
  const shop = new Shop();
  return { call: ({ name, id }) => shop[name](id), events: eventsOn?.(admin) };
};

/** Both methods share a pool of ten, so queries of the locked table come to hold up the others. */
const lockedTable = (name, poolOptions) => ({
  name,
  start: 20,
  mended: 60,
  end: 90,
  calls: [
    ...random('order', { rate: 10, to: 90 }),
    ...random('product', { rate: 10, to: 90, seed: 2 }),
  ],
  setUp: inShop({ max: 10, ...poolOptions }, (admin) => ({
    20: () => admin.query('BEGIN; LOCK TABLE orders; SELECT pg_sleep(40); COMMIT'),
  })),
});

export const databaseScenarios = [
  lockedTable('Locked table'),
  lockedTable('Locked table, `statement_timeout`', { statement_timeout: 2000 }),
  {
    // Nothing is wrong: the day's quick queries end, and a slow method runs for the first time.
    name: 'Nightly reports',
    start: 20,
    end: 80,
    calls: [
      ...random('product', { rate: 10, to: 20 }),
      ...steady('report', { rate: 1, from: 20, to: 65, timely: REPORT_LIMIT }),
      ...steady('product', { rate: 1, from: 65, to: 80 }),
    ],
    setUp: inShop({ max: 20 }),
  },
].map((scenario) => ({ ...scenario, needs: ['initdb', 'postgres'] }));
