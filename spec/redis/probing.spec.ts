import { ManualClock } from 'ofetch-breaker';
import {
  calls,
  errors,
  key,
  LONG,
  openFleet,
  scenario,
  states,
  stored,
  transitions,
  turnOf,
  until,
} from './support/scenario';

const circuit = { breakDuration: 1000 };

/** Opens the fleet, has all call without pause, and resolves to the probe, which the origin holds. */
async function heldProbe(bed, members) {
  await openFleet(bed, members);
  bed.origin.answer = () => 'hold';
  await Promise.all(members.map((member) => member.callEvery(25)));
  return until(() => bed.origin.held[0]);
}

describe('one probe at a time', () => {
  scenario(
    'a slow probe keeps its lease, and its success closes the circuit everywhere',
    async (bed) => {
      const members = await bed.processes(3, { circuit });
      const probe = await heldProbe(bed, members);
      const { endsAt } = (await stored(bed)).outage.lease;
      await until(async () => (await bed.redis.send('TIME'))[0] * 1000 > endsAt);
      await Promise.all(members.map((member) => member.rest()));
      expect(bed.origin.held).toHaveLength(1);

      probe.reply(200);
      await bed.reach(members, 'closed');
      for (const member of members) {
        const probed = member.id === probe.from ? ['halfOpened'] : [];
        expect(transitions(member)).toEqual(['opened', ...probed, 'closed']);
      }
      expect(members.flatMap(errors)).toEqual([]);
    },
  );

  scenario('another process takes over from a prober that is killed', async (bed) => {
    const members = await bed.processes(3, { circuit });
    const { from } = await heldProbe(bed, members);
    const survivors = members.filter(({ id }) => id !== from);
    await members.find(({ id }) => id === from).stop();

    const next = await until(() => bed.origin.held[1]);
    await bed.quiesce(survivors);
    await Promise.all(survivors.map((member) => member.rest()));
    expect((await stored(bed)).outage.lease).toBeDefined();
    expect(bed.origin.held).toHaveLength(2);
    next.reply(200);
    await bed.reach(survivors, 'closed');
  });

  scenario('each break has one probe, and a failed one starts the next for all', async (bed) => {
    const members = await bed.members(4, { circuit: { breakDuration: 400 } });
    await heldProbe(bed, members);

    for (let failed = 0; failed < 3; failed++) {
      await bed.quiesce(members);
      expect(bed.origin.held).toHaveLength(failed + 1);
      expect((await stored(bed)).outage.failedProbes).toBe(failed);
      bed.origin.held[failed].reply(503);
      await until(() => bed.origin.held[failed + 1]);
    }
  });

  scenario('a circuit that is open only in one process probes for itself', async (bed) => {
    const members = await bed.processes(2, { circuit });
    const [alone] = members;
    bed.origin.answer = () => 503;
    await calls(alone, 5);
    bed.origin.answer = () => 200;

    await until(async () => (await alone.snapshot()).retryAfter === 0);
    expect(await alone.call()).toBe('ok');
    expect(await states(members)).toEqual(['closed', 'closed']);
    expect(await stored(bed)).toBeNull();
  });

  describe('on a clock that the spec moves', () => {
    /** A fleet whose break is over, and the permit of the first member's probe. */
    async function probing(bed, options = {}) {
      const clock = new ManualClock();
      const members = await bed.members(3, { clock, circuit: { breakDuration: LONG, ...options } });
      await openFleet(bed, members);
      clock.advance(2 * LONG);
      return { clock, members, permit: await turnOf(bed, members[0]) };
    }

    scenario.once('a released probe frees the lease', async (bed) => {
      const { members, permit } = await probing(bed);
      permit.release();
      await bed.quiesce(members);
      expect((await stored(bed)).outage).not.toHaveProperty('lease');

      (await turnOf(bed, members[1])).succeed();
      await bed.reach(members, 'closed');
    });

    scenario.once('stop() frees the lease', async (bed) => {
      const { members } = await probing(bed);
      await members[0].fleet.stop();
      expect((await stored(bed)).outage).not.toHaveProperty('lease');
    });

    scenario.once('a probe that hangs gives way after probeTimeout', async (bed) => {
      const { clock, members } = await probing(bed);
      clock.advance(30_000);
      (await turnOf(bed, members[1])).succeed();
      await bed.reach(members, 'closed');
    });

    scenario.once('the prober makes every probe that successThreshold asks for', async (bed) => {
      const { members, permit } = await probing(bed, { successThreshold: 2 });
      permit.succeed();
      await bed.quiesce(members);
      expect(await states(members)).toEqual(['half-open', 'open', 'open']);
      expect((await stored(bed)).outage.lease).toBeDefined();

      (await turnOf(bed, members[0])).succeed();
      await bed.reach(members, 'closed');
    });

    scenario.once('a back-off grows with the failed probes of all processes', async (bed) => {
      const breakDurationGenerator = ({ halfOpenAttempts }) => LONG * (halfOpenAttempts + 1);
      const { clock, members, permit } = await probing(bed, { breakDurationGenerator });
      permit.fail(new Error('down'));
      await bed.quiesce(members);
      clock.advance(2 * LONG);
      (await turnOf(bed, members[1])).fail(new Error('down'));
      await bed.quiesce(members);

      expect(members[2].snapshot().retryAfter).toBeGreaterThan(2 * LONG);
    });

    scenario.once(
      'the probe of the fleet does not close a circuit that was opened by hand',
      async (bed) => {
        const { members, permit } = await probing(bed);
        members[2].registry.circuit(bed.origin.url).open(LONG);
        permit.succeed();
        await bed.quiesce(members);
        expect(await states(members)).toEqual(['closed', 'closed', 'open']);
      },
    );
  });

  scenario.once(
    'callers too quiet to use a lease probe for themselves once the break lapses',
    async (bed) => {
      const members = await bed.members(2, { circuit });
      await openFleet(bed, members);
      bed.origin.answer = () => 200;
      const record = await stored(bed);
      expect(record.outage.lapsesAt - record.outage.breakEndsAt).toBe(15_000);

      // The same outage, 14 s further on.
      record.outage.lapsesAt -= 14_000;
      await bed.redis.send('SET', key(`circuit:${record.name}`), JSON.stringify(record));
      const [quiet] = await bed.members(1, { circuit });
      await until(
        async () => (await bed.redis.send('TIME'))[0] * 1000 > record.outage.lapsesAt + 500,
      );
      expect(await quiet.call()).toBe('ok');
    },
  );
});
