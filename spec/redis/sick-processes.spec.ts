import { ManualClock } from 'ofetch-breaker';
import {
  calls,
  LONG,
  openFleet,
  scenario,
  states,
  stored,
  transitions,
  turnOf,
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
      const members = await bed.members(3, { circuit });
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

  scenario('a busy, sick prober costs the fleet one more break', async (bed) => {
    const members = await bed.processes(3, { circuit: { breakDuration: 1000 } });
    const [sick, ...healthy] = members;
    await openFleet(bed, members);
    sicken(bed, sick);
    bed.origin.hits.length = 0;
    await sick.callEvery(5);
    await until(() => bed.origin.hits.length > 0);

    await Promise.all(healthy.map((member) => member.callEvery(200)));
    await bed.reach(healthy, 'closed');
    expect(bed.origin.hits.slice(0, 2).map(({ status }) => status)).toEqual([503, 200]);
  });

  for (const [how, end] of [
    ['fail', (permit) => permit.fail(new Error('down'))],
    ['hang', (_, clock) => clock.advance(30_000)],
  ] as const) {
    scenario.once(
      `a prober whose probes ${how} does not hold back callers too quiet for a lease`,
      async (bed) => {
        const clock = new ManualClock();
        const members = await bed.members(2, { clock, circuit });
        const [sick, quiet] = members;
        await openFleet(bed, members);

        for (let turns = 0; turns < 2; turns++) {
          clock.advance(2 * LONG);
          end(await turnOf(bed, sick), clock);
          await sick.call();
          await bed.quiesce(members);
        }
        bed.origin.answer = () => 200;
        expect(await quiet.call()).toBe('ok');
      },
    );
  }
});
