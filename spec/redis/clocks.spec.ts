import {
  errors,
  LONGEST_TURN,
  openFleet,
  scenario,
  states,
  transitions,
  until,
} from './support/scenario';

const MINUTES = 60_000;
const circuit = { breakDuration: 2000 };

async function skewed(bed) {
  const skews = [7 * MINUTES, -11 * MINUTES, 90 * MINUTES];
  return (await Promise.all(skews.map((skew) => bed.processes(1, { circuit, skew })))).flat();
}

describe('clocks that differ by minutes', () => {
  scenario('change neither an outage nor the order of commands', async (bed) => {
    const members = await skewed(bed);
    const [ahead, behind] = members;
    await openFleet(bed, members);
    for (const member of members) {
      expect((await member.snapshot()).retryAfter).toBeLessThanOrEqual(LONGEST_TURN);
    }

    bed.origin.answer = () => 200;
    await until(async () => (await behind.call()) === 'ok');
    await bed.reach(members, 'closed');

    await ahead.isolate();
    await bed.reach(members, 'isolated');
    await behind.close();
    await bed.quiesce(members);
    expect(await states(members)).toEqual(['closed', 'closed', 'closed']);
    expect(transitions(ahead).slice(-3)).toEqual(['closed', 'opened', 'closed']);
    expect(members.flatMap(errors)).toEqual([]);
  });
});
