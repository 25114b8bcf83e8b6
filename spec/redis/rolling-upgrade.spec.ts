import { buildRelease, hasRelease } from './support/earlier-release.cjs';
import { calls, errors, LONG, openFleet, scenario, stored, until } from './support/scenario';

const VERSIONS = ['1.0.0', '2.0.0'];
const canRun = VERSIONS.every(hasRelease);
if (!canRun)
  process.stderr.write('This clone lacks the earlier releases: skipping specs of an upgrade\n');

(canRun ? describe : describe.skip).each(VERSIONS)('beside processes of version %s', (version) => {
  const release = canRun ? buildRelease(version) : undefined;
  afterAll(() => release?.remove());

  async function mixed(bed, circuit) {
    const old = await bed.processes(2, { circuit, build: release?.path });
    const current = await bed.members(2, { circuit });
    const all = [...old, ...current];
    // Only a circuit that exists follows the fleet.
    await Promise.all(all.map((member) => member.snapshot()));
    return { old, current, all };
  }

  for (const [from, to] of [
    ['old', 'current'],
    ['current', 'old'],
  ]) {
    scenario.once(
      `an isolation by a process that is ${from} is lifted by one that is ${to}`,
      async (bed) => {
        const fleet = await mixed(bed, {});
        await fleet[from][0].isolate();
        await bed.reach(fleet.all, 'isolated');
        await fleet[to][0].close();
        await bed.reach(fleet.all, 'closed');
        expect(fleet.all.flatMap(errors)).toEqual([]);
      },
    );

    scenario.once(
      `an outage that the ${from} find is probed by both, and ended by the ${to}`,
      async (bed) => {
        const fleet = await mixed(bed, { breakDuration: 2000 });
        await openFleet(bed, [...fleet[from], ...fleet[to]]);
        for (const prober of [fleet[to][0], fleet[from][0]]) {
          const { failedProbes } = (await stored(bed)).outage;
          await until(async () => (await prober.call()) === 'failed');
          await until(async () => (await stored(bed)).outage.failedProbes > failedProbes);
          expect(await fleet.current[0].fleet.list()).toContainEqual(
            expect.objectContaining({ name: bed.origin.url, state: 'open' }),
          );
        }

        bed.origin.answer = () => 200;
        await until(async () => (await fleet[to][1].call()) === 'ok');
        await bed.reach(fleet.all, 'closed');
        expect(fleet.all.flatMap(errors)).toEqual([]);
      },
    );
  }

  scenario.once('a trip of each version makes an outage', async (bed) => {
    const { old, current, all } = await mixed(bed, { breakDuration: LONG });
    bed.origin.answer = () => 503;
    await Promise.all([calls(old[0], 5), calls(current[0], 5)]);
    await bed.reach(all, 'open');
  });

  scenario.once('a new process is not held up by the hung probe of an old one', async (bed) => {
    const { old, current, all } = await mixed(bed, { breakDuration: 2000 });
    await openFleet(bed, all);
    bed.origin.answer = (from) => (from === old[0].id ? 'hold' : 200);
    await old[0].callEvery(20);
    await until(() => bed.origin.held[0]);
    await old[0].rest();

    expect('lease' in (await stored(bed)).outage).toBe(version === '1.0.0');
    if (version === '1.0.0') expect(await current[0].call()).toBe('ok');
    else await until(async () => (await current[0].call()) === 'ok');
    await bed.reach(all, 'closed');
  });
});
