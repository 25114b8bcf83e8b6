import { ManualClock } from 'ofetch-breaker';
import {
  calls,
  LONG,
  openFleet,
  scenario,
  states,
  stored,
  transitions,
  available,
  failProbe,
  permitOf,
  until,
} from './support/scenario';

const circuit = { breakDuration: LONG };

/** Makes the origin fail for these members alone. */
function sicken(bed, ...members) {
  bed.origin.answer = (from) => (members.some(({ id }) => id === from) ? 503 : 200);
}

describe('sick processes', () => {
  scenario('one never opens the circuit of another, however long it fails', async (bed) => {
    const members = await bed.processes(2, { circuit: { breakDuration: 20 } });
    const [sick, idle] = members;
    sicken(bed, sick);
    await sick.callEvery(10);
    await until(() => bed.origin.hits.length >= 15);
    await bed.quiesce(members);

    expect(transitions(idle)).toEqual([]);
    expect(await stored(bed)).toBeNull();
    expect(await idle.call()).toBe('ok');
  });

  scenario.once('one that is killed and starts again is still one', async (bed) => {
    const [idle] = await bed.members(1, { circuit });
    bed.origin.answer = () => 503;
    for (let lives = 0; lives < 2; lives++) {
      const [sick] = await bed.processes(1, { circuit });
      await calls(sick, 5);
      await bed.quiesce([idle, sick]);
      await sick.stop();
    }
    expect(await states([idle])).toEqual(['closed']);
  });

  scenario(
    'several cannot cut off one whose latest call succeeded, and it frees the rest',
    async (bed) => {
      const members = await bed.processes(4, { circuit });
      const [a, b, well, idle] = members;
      sicken(bed, a, b);
      await well.call();
      await Promise.all([calls(a, 5), calls(b, 5)]);
      await bed.quiesce(members);
      expect(await states(members)).toEqual(['open', 'open', 'closed', 'open']);

      expect(await calls(well, 3)).toEqual(['ok', 'ok', 'ok']);
      await bed.reach([idle], 'closed');
      await bed.quiesce(members);
      expect(await states(members)).toEqual(['open', 'open', 'closed', 'closed']);
      expect(transitions(well)).toEqual([]);
    },
  );

  scenario.once(
    'one whose latest call succeeded follows the fleet at its first failure',
    async (bed) => {
      const members = await bed.members(3, { circuit, isTimeStopped: true });
      const well = members[2];
      await well.call();
      await openFleet(bed, members.slice(0, 2));
      await bed.quiesce(members);
      expect(await calls(well, 2)).toEqual(['failed', 'refused']);
    },
  );

  scenario.once('a success that began before the outage does not cancel it', async (bed) => {
    const members = await bed.members(3, { circuit });
    const slow = members[2].registry.circuit(bed.origin.url);
    slow.acquire().succeed();
    const early = slow.acquire();
    await openFleet(bed, members.slice(0, 2));
    await bed.quiesce(members);

    early.succeed();
    await bed.quiesce(members);
    expect(await stored(bed)).toHaveProperty('outage');
  });

  scenario.once(
    'those that followed a cancelled outage keep their failures, and trip by themselves',
    async (bed) => {
      const members = await bed.members(4, { circuit });
      const [well, ...sick] = members;
      sicken(bed, ...sick);
      await well.call();
      for (const member of sick) await calls(member, 3);
      await bed.reach(sick, 'open');
      await bed.quiesce(members);

      await well.call();
      await bed.reach(sick, 'closed');
      expect(await calls(sick[0], 3)).toEqual(['failed', 'failed', 'refused']);
    },
  );

  for (const [sick, turns] of [
    [1, 2],
    [2, 4],
  ]) {
    scenario.once(
      `${sick} that go on failing after a recovery hold another back for ${turns} turns`,
      async (bed) => {
        const clock = new ManualClock();
        const members = await bed.members(3, { clock });
        const [waiting] = members;
        await openFleet(bed, members);

        const mayCall: boolean[] = [];
        for (let turn = 0; turn < turns; turn++) {
          clock.advance(15_000);
          await failProbe(bed, members[1 + (turn % sick)], members);
          mayCall.push(...available(bed, [waiting]));
        }
        expect(mayCall).toEqual([...Array(turns - 1).fill(false), true]);
      },
    );
  }

  scenario.once(
    'a cancellation by one for which the dependency worked cancels no outage',
    async (bed) => {
      const members = await bed.members(3, { circuit });
      await members[2].call();
      await openFleet(bed, members.slice(0, 2));
      await bed.quiesce(members);

      permitOf(bed, members[2]).fail(AbortSignal.abort().reason);
      await bed.quiesce(members);
      expect(await stored(bed)).toHaveProperty('outage');
    },
  );

  scenario.once(
    'once an outage has been cancelled, their failed probes start no other',
    async (bed) => {
      const clock = new ManualClock();
      const members = await bed.members(3, { clock });
      const [well, ...sick] = members;
      await well.call();
      await openFleet(bed, sick);
      await bed.quiesce(members);
      permitOf(bed, well).succeed();
      await bed.quiesce(members);

      clock.advance(15_000);
      for (const member of sick) expect(await member.call()).toBe('failed');
      await bed.quiesce(members);
      expect(await stored(bed)).not.toHaveProperty('outage');
    },
  );
});
