import { ManualClock, ResilientFetchClient } from 'ofetch-breaker';
import { key, openFleet, permitOf, scenario, states, stored, until } from './support/scenario';

const DOWN = new Error('down');

function settle(bed, members, count: number, how: 'succeed' | 'fail') {
  for (const member of members)
    for (let call = 0; call < count; call++) permitOf(bed, member)[how](DOWN);
}

/** The sum of the streaks that Redis holds. */
async function streaks(bed) {
  const reports = JSON.parse(await bed.redis.send('GET', key(`reports:${bed.origin.url}`)));
  return Object.values<{ streak: number }>(reports?.by ?? {}).reduce(
    (sum, it) => sum + it.streak,
    0,
  );
}

/** Members on default options that have had 30 successes each. */
async function healthy(bed, count: number) {
  const clock = new ManualClock();
  const members = await bed.members(count, { clock });
  settle(bed, members, 30, 'succeed');
  return { clock, members };
}

/** Calls a path of an origin on which only `/cart` works. */
function shopOf(bed, { registry }) {
  const fetch = async (url) =>
    new Response('', { status: String(url).endsWith('/cart') ? 200 : 500 });
  const client = new ResilientFetchClient({ registry, fetch });
  return (path: string) =>
    client.native(bed.origin.url + path).then(
      ({ status }) => status,
      () => 'refused',
    );
}

describe('the fleet rides out what the default policy does', () => {
  for (const [ms, state] of [
    [200, 'closed'],
    [400, 'open'],
  ] as const) {
    scenario.once(
      `failures in every process for ${ms} ms leave the circuits ${state}`,
      async (bed) => {
        const { clock, members } = await healthy(bed, 6);
        settle(bed, members, 3, 'fail');
        clock.advance(ms);
        settle(bed, members, 1, 'fail');

        await until(async () => (await stored(bed)) ?? (await streaks(bed)) === 6 * 4);
        await bed.reach(members, state);
        await bed.quiesce(members);
        expect(await states(members)).toEqual(Array(6).fill(state));
      },
    );
  }

  scenario.once('short runs among frequent failures are not pooled', async (bed) => {
    const { clock, members } = await healthy(bed, 6);
    for (let round = 0; round < 10; round++) {
      settle(bed, members, 1, 'fail');
      settle(bed, members, 2, 'succeed');
    }
    settle(bed, members, 1, 'fail');
    clock.advance(400);
    settle(bed, members, 1, 'fail');
    await bed.quiesce(members);
    expect(await bed.redis.send('KEYS', `*${bed.origin.url}`)).toEqual([]);
  });

  scenario.once('a route that always fails opens nothing beside one that works', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(4, { clock });
    const shops = members.map((member) => shopOf(bed, member));
    for (let round = 0; round < 3; round++) {
      expect(await Promise.all(shops.map((call) => call('/cart')))).toEqual(Array(4).fill(200));
      for (let id = 0; id < 9; id++) {
        clock.advance(100);
        await Promise.all(shops.map((call) => call(`/recs/${id}`)));
      }
      await bed.quiesce(members);
    }
    expect(await bed.redis.send('KEYS', `*${bed.origin.url}`)).toEqual([]);
  });

  scenario.once(
    'a process with a route that works does not follow those that have none',
    async (bed) => {
      const members = await bed.members(3, { isTimeStopped: true });
      const call = shopOf(bed, members[2]);
      await call('/cart');
      await openFleet(bed, members.slice(0, 2));
      await bed.quiesce(members);
      expect([await call('/recs/1'), await call('/recs/2'), await call('/cart')]).toEqual([
        500, 500, 200,
      ]);
    },
  );

  scenario.once(
    'a process that puts up with a rate limit neither reports it nor follows',
    async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(3, { clock });
      const [limited, ...others] = members;
      const circuit = limited.registry.circuit(bed.origin.url);
      // Breaks after which the first probe passes, and the failures come back.
      for (let breaks = 0; breaks < 3; breaks++) {
        while (circuit.state === 'closed') {
          circuit.acquire().fail(DOWN);
          clock.advance(100);
        }
        clock.advance(circuit.snapshot().retryAfter);
        settle(bed, [limited], 4, 'succeed');
      }
      await bed.quiesce(members);
      settle(bed, [limited], 4, 'fail');
      await bed.quiesce(members);
      expect(await bed.redis.send('KEYS', `*${bed.origin.url}`)).toEqual([]);

      await openFleet(bed, others);
      await bed.quiesce(members);
      expect(await states(members)).toEqual(['closed', 'open', 'open']);
    },
  );
});

describe('a hang that two processes see', () => {
  scenario.once('spares one that has not called, and one with a call that hangs', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(5, { clock });
    const [a, b, waiting, well] = members.map(({ registry }) => registry.circuit(bed.origin.url));
    const hang = (circuit) => void circuit.execute(() => new Promise(() => {})).catch(() => {});
    for (const circuit of [a, b, waiting, well]) await circuit.execute(() => 1);

    hang(waiting);
    while (a.state === 'closed') {
      for (const circuit of [a, b]) hang(circuit);
      clock.advance(100);
    }
    await bed.reach([members[2], members[4]], 'open');
    expect(await states(members)).toEqual(['open', 'open', 'open', 'closed', 'open']);
    expect((await stored(bed)).outage.reason).toBe('hang');
  });
});
