import { Testbed } from '../../../spec/redis/support/testbed.cjs';
import { printTable } from '../report.mjs';
import { median } from '../statistics.mjs';
import { figure, repeat } from './measure.mjs';

const CALLS = 20_000;
const ROUNDS = 200;

const dependency = async () => 1;

async function nanosecondsACall(circuit) {
  const start = performance.now();
  for (let call = 0; call < CALLS; call++) await circuit.execute(dependency);
  return ((performance.now() - start) * 1e6) / CALLS;
}

/** A healthy `execute()` with a fleet and without, in alternating rounds of one process. */
export async function cost() {
  await Testbed.run('ioredis', async (bed) => {
    const members = await bed.members(2);
    members[1].isolate('known');
    members[1].close('known');
    await bed.quiesce(members);
    const circuits = Object.entries({
      'no fleet': bed.member().registry.circuit('db'),
      'in a fleet': members[0].registry.circuit('db'),
      'in a fleet that has a record of the circuit': members[0].registry.circuit('known'),
    });

    const rounds = await repeat(ROUNDS, async () => {
      // Awaited calls never yield to I/O, and the heartbeat needs to.
      await new Promise(setImmediate);
      return repeat(circuits.length, (index) => nanosecondsACall(circuits[index][1]));
    });
    printTable(
      `A healthy call, median of ${ROUNDS} rounds of ${figure(CALLS)}`,
      ['circuit', 'ns'],
      circuits.map(([title], index) => [title, figure(median(rounds.map((it) => it[index])))]),
    );
  });
}
