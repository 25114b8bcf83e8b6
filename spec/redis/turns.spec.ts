import { ManualClock } from 'ofetch-breaker';
import { afterProbe, available, calls, failProbe, LONG, LONGEST_TURN } from './support/scenario';
import {
  openFleet,
  permitOf,
  scenario,
  states,
  stored,
  transitions,
  TURN,
  until,
} from './support/scenario';

const CANCELLED = AbortSignal.abort().reason;

/** Three members in an outage, whose breaks are all over. The last has only followed. */
async function dueToProbe(bed, circuit = {}) {
  const clock = new ManualClock();
  const members = await bed.members(3, { clock, circuit });
  await openFleet(bed, members);
  clock.advance(2 * LONG);
  return { clock, members };
}

describe('processes take turns to probe', () => {
  scenario(
    'a probe needs no word from Redis, and its success closes the circuit everywhere',
    async (bed) => {
      const { members } = await dueToProbe(bed);
      bed.origin.answer = () => 200;
      expect(await members[1].call()).toBe('ok');
      await bed.reach(members, 'closed');
      expect(members.map(transitions)).toEqual([
        ['opened', 'closed'],
        ['opened', 'halfOpened', 'closed'],
        ['opened', 'closed'],
      ]);
    },
  );

  scenario('a failed probe puts off the next for one turn, as `available` shows', async (bed) => {
    const { clock, members } = await dueToProbe(bed);
    const [prober, other] = members;
    await failProbe(bed, prober, members);
    expect(await other.call()).toBe('refused');
    expect(available(bed, [other])).toEqual([false]);

    const waiting = other.registry.circuit(bed.origin.url).whenAvailable();
    clock.advance(LONGEST_TURN);
    await waiting;
    expect(await other.call()).toBe('failed');
  });

  scenario.once('one process at a time is due first, and each has its turn', async (bed) => {
    const clock = new ManualClock();
    const members = await bed.members(4, { clock, circuit: { threshold: 1, breakDuration: TURN } });
    for (const member of members) permitOf(bed, member).fail(new Error('down'));
    await bed.quiesce(members);
    // Those whose report came after the opening join the queue with their first probe.
    const probers: string[] = [];
    for (const member of members) {
      clock.advance(LONGEST_TURN);
      await failProbe(bed, member, members);
    }

    while (probers.length < 4) {
      const { queue } = (await stored(bed)).outage;
      const waits = members.map((member) => member.snapshot().retryAfter);
      const first = members[waits.indexOf(Math.min(...waits))];
      clock.advance(LONGEST_TURN);
      await failProbe(bed, first, members);
      expect((await stored(bed)).outage.queue.at(-1)).toBe(queue[0]);
      probers.push(first.id);
    }
    expect(probers.sort()).toEqual(members.map(({ id }) => id));
  });

  scenario.once(
    'a probe that is still out puts off those who are waiting, for one turn',
    async (bed) => {
      const { clock, members } = await dueToProbe(bed, { breakDuration: TURN });
      const [a, b, follower] = members;
      await failProbe(bed, follower, members);
      await afterProbe(bed);
      const { probedAt } = (await stored(bed)).outage;
      clock.advance(LONGEST_TURN);

      permitOf(bed, a);
      await until(async () => (await stored(bed)).outage.probedAt > probedAt);
      await bed.quiesce(members);
      expect(available(bed, [b])).toEqual([false]);
      clock.advance(LONGEST_TURN);
      permitOf(bed, b).succeed();
      await bed.reach(members, 'closed');
    },
  );

  scenario.once('a probe that is still out after a lull stops nobody', async (bed) => {
    const { members } = await dueToProbe(bed);
    const { probedAt } = (await stored(bed)).outage;
    await afterProbe(bed, 4500);
    permitOf(bed, members[0]);
    await until(async () => (await stored(bed)).outage.probedAt > probedAt);
    await bed.quiesce(members);
    expect(available(bed, members.slice(1))).toEqual([true, true]);
  });

  scenario.once(
    'a cancelled probe closes the circuit nowhere, even after a failed one',
    async (bed) => {
      const { clock, members } = await dueToProbe(bed);
      for (const member of members) permitOf(bed, member).fail(CANCELLED);
      await failProbe(bed, members[0], members);
      clock.advance(15_000);
      permitOf(bed, members[0]).fail(CANCELLED);
      await bed.quiesce(members);

      expect(await states(members)).toEqual(Array(3).fill('half-open'));
      expect(await stored(bed)).toHaveProperty('outage');
    },
  );

  scenario.once(
    'of many probes at once, no more are published than the queue holds',
    async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(30, { clock, circuit: { threshold: 1 } });
      const failAll = () => members.forEach((it) => permitOf(bed, it).fail(new Error('down')));
      failAll();
      await until(() => stored(bed));
      await afterProbe(bed, 1000);
      clock.advance(LONG);
      failAll();
      await Promise.all(members.map((member) => member.fleet.stop()));

      const { failedProbes, queue } = (await stored(bed)).outage;
      expect(queue).toHaveLength(16);
      expect(failedProbes).toBeGreaterThan(0);
      expect(failedProbes).toBeLessThanOrEqual(16);
    },
  );

  scenario('a circuit that is open only in one process probes for itself', async (bed) => {
    const clock = new ManualClock();
    const [alone] = await bed.members(2, { clock, circuit: { breakDuration: 100 } });
    bed.origin.answer = () => 503;
    await calls(alone, 5);
    clock.advance(100);
    expect(await alone.call()).toBe('failed');
    bed.origin.answer = () => 200;
    clock.advance(100);
    expect(await alone.call()).toBe('ok');
    expect(await stored(bed)).toBeNull();
  });

  scenario.once('the prober makes every probe that successThreshold asks for', async (bed) => {
    const { members } = await dueToProbe(bed, { successThreshold: 2 });
    permitOf(bed, members[0]).succeed();
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['half-open', 'open', 'open']);

    permitOf(bed, members[0]).succeed();
    await bed.reach(members, 'closed');
  });

  scenario.once("a back-off grows with a process's own failed probes only", async (bed) => {
    const breakDurationGenerator = ({ halfOpenAttempts }) => LONG * (halfOpenAttempts + 1);
    const { clock, members } = await dueToProbe(bed, { breakDurationGenerator });
    await failProbe(bed, members[0], members);
    clock.advance(LONGEST_TURN);
    await failProbe(bed, members[1], members);
    expect(members[1].snapshot().retryAfter).toBe(2 * LONG);
  });

  scenario.once(
    "the fleet's probe does not close a circuit that was opened by hand",
    async (bed) => {
      const { members } = await dueToProbe(bed);
      members[2].registry.circuit(bed.origin.url).open(LONG);
      permitOf(bed, members[0]).succeed();
      await bed.quiesce(members);
      expect(await states(members)).toEqual(['closed', 'closed', 'open']);
    },
  );

  scenario.once(
    "the fleet's probe leaves on probation those that had tripped, and no other",
    async (bed) => {
      const { members } = await dueToProbe(bed);
      const [prober, tripped, follower] = members;
      permitOf(bed, prober).succeed();
      await bed.quiesce(members);
      for (const member of [tripped, follower]) await member.call();
      expect(await states([tripped, follower])).toEqual(['open', 'closed']);
    },
  );
});
