import { setTimeout as pause } from 'node:timers/promises';
import { ManualClock } from 'ofetch-breaker';
import { afterProbe, available, calls, failProbe, LONG, openFleet } from './support/scenario';
import { permitOf, scenario, stored, TURN, until } from './support/scenario';

/** Four processes for which the origin fails, and which call it ten times a second. */
async function brokenFleet(bed) {
  const broken = await bed.members(4);
  bed.origin.answer = (from) => (broken.some(({ id }) => id === from) ? 503 : 200);
  for (const member of broken) member.callEvery(100);
  await until(async () => (await stored(bed))?.outage?.failedProbes > 0);
}

describe('no process recovers more than 2 s later than it would alone', () => {
  scenario('a fixed one that a deploy adds to four broken ones', async (bed) => {
    await brokenFleet(bed);
    const [fixed] = await bed.members(1);
    const results = [await fixed.call()];
    while (results.length < 4) results.push(await pause(TURN).then(() => fixed.call()));
    expect(results.slice(1)).toEqual(['ok', 'ok', 'ok']);
  });

  scenario.once('a fixed one whose first call comes a while after its start', async (bed) => {
    await brokenFleet(bed);
    const [fixed] = await bed.members(1);
    await pause(TURN);
    await until(async () => (await stored(bed))?.outage?.failedProbes > 1);
    expect(await fixed.call()).toBe('ok');
  });

  scenario.once('one that has never failed, however often the probes of others do', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(3, { clock, circuit: { breakDuration: TURN } });
    await openFleet(bed, members);
    await afterProbe(bed, TURN);
    clock.advance(2 * TURN);
    await failProbe(bed, members[0], members);
    expect(available(bed, members)).toEqual([false, false, true]);
  });

  for (const circuit of [{}, { breakDuration: 5000 }]) {
    const on = `on ${JSON.stringify(circuit)}`;

    scenario.once(`those that call every 5 to 30 s, ${on}`, async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(6, { clock, circuit });
      await openFleet(bed, members);
      bed.origin.answer = () => 200;

      const results: string[] = [];
      for (let second = 5; second <= 60; second += 5) {
        clock.advance(5000);
        const due = members.filter((_, index) => second % (30 - 5 * index) === 0);
        results.push(...(await Promise.all(due.map((member) => member.call()))));
      }
      expect(results).toEqual(Array(29).fill('ok'));
    });

    scenario.once(
      `jobs that send 1,000 calls at once, 6 s after the opening, ${on}`,
      async (bed) => {
        const clock = new ManualClock();
        const members = await bed.members(4, { clock, circuit });
        await openFleet(bed, members);
        clock.advance(6000);

        // Alone, one that had tripped with a fixed break would refuse all but its probe.
        const jobs = 'breakDuration' in circuit ? members.slice(2) : members;
        const batch = ({ registry }) =>
          Array.from({ length: 1000 }, () =>
            registry.circuit(bed.origin.url).execute(() => pause(1)),
          );
        const results = await Promise.allSettled(jobs.flatMap(batch));
        expect(results.filter(({ status }) => status === 'rejected')).toHaveLength(0);
      },
    );
  }

  describe('one that only followed', () => {
    async function following(bed, circuit) {
      const clock = new ManualClock();
      const members = await bed.members(3, { clock, circuit });
      await openFleet(bed, members);
      clock.advance(TURN);
      return { clock, members, follower: members[2] };
    }

    for (const circuit of [
      {},
      { breakDuration: LONG },
      { breakDuration: LONG, minimumThroughput: 5 },
    ]) {
      scenario.once(
        `takes no break before it would have tripped, on ${JSON.stringify(circuit)}`,
        async (bed) => {
          const { clock, follower } = await following(bed, circuit);
          for (let failures = 1; failures < 5; failures++) {
            expect(await follower.call()).toBe('failed');
            expect(follower.snapshot().retryAfter).toBeLessThanOrEqual(TURN);
            clock.advance(TURN);
          }
          expect(await follower.call()).toBe('failed');
          expect(follower.snapshot().retryAfter).toBeGreaterThan(TURN);
        },
      );
    }

    scenario.once(
      'takes a break once the calls that it refused would have tripped it',
      async (bed) => {
        const { clock, follower } = await following(bed, { breakDuration: LONG });
        expect(await calls(follower, 5)).toEqual(['failed', ...Array(4).fill('refused')]);
        expect(follower.snapshot().retryAfter).toBeLessThanOrEqual(TURN);
        clock.advance(TURN);
        await follower.call();
        expect(follower.snapshot().retryAfter).toBe(LONG);
      },
    );

    scenario.once(
      'takes no break if it calls too seldom ever to meet the ratio rule',
      async (bed) => {
        const { clock, follower } = await following(bed, {
          breakDuration: LONG,
          minimumThroughput: 5,
        });
        for (let round = 0; round < 6; round++) {
          expect(await calls(follower, 2)).toEqual(['failed', 'refused']);
          clock.advance(30_000);
        }
      },
    );

    scenario.once('is not kept waiting by a probe of its own that hangs', async (bed) => {
      const { clock, follower } = await following(bed, {});
      permitOf(bed, follower);
      expect(available(bed, [follower])).toEqual([false]);
      clock.advance(TURN);
      expect(available(bed, [follower])).toEqual([true]);
    });
  });
});
