import { Testbed } from '../../../spec/redis/support/testbed.cjs';
import { machineTime, until } from '../../../spec/redis/support/until.cjs';
import { mark, printTable } from '../report.mjs';
import { median } from '../statistics.mjs';
import { announcements, callEvery, figure, repeat, spread } from './measure.mjs';

const PROCESSES = 8;
const circuit = { breakDuration: 500 };

async function commandSpread(bed, members, run) {
  const operator = members[run % members.length];
  const [type, command] = run % 2 ? ['closed', 'close'] : ['opened', 'isolate'];
  return spread(await announcements(members, type, () => operator[command]()));
}

/** Opens the fleet under steady calls, and resolves to its probe, which the origin holds. */
async function heldProbe(bed, members) {
  bed.origin.answer = () => 503;
  await callEvery(members, 500);
  await bed.reach(members, 'open');
  bed.origin.held.length = 0;
  bed.origin.answer = () => 'hold';
  return until(() => bed.origin.held.shift());
}

function pass(bed, members, probe) {
  bed.origin.answer = () => 200;
  return announcements(members, 'closed', () => probe.reply(200));
}

async function probeSpread(bed, members) {
  return spread(await pass(bed, members, await heldProbe(bed, members)));
}

async function takeover(bed, members) {
  const { from } = await heldProbe(bed, members);
  const [prober] = members.splice(
    members.findIndex(({ id }) => id === from),
    1,
  );
  const killedAt = machineTime();
  await prober.stop();
  const probe = await until(() => bed.origin.held.shift());
  const ms = bed.origin.hits.at(-1).at - killedAt;
  await pass(bed, members, probe);
  members.push(...(await bed.processes(1, { circuit })));
  await members.at(-1).snapshot();
  return ms;
}

/** From Redis's return until all have heard a command that was given while it was away. */
const backInStep = (begin, end) => async (bed, members) => {
  await announcements(members, 'error', () => bed.redis[begin]());
  let returnedAt;
  const heard = await announcements(members, 'opened', async () => {
    await members[0].isolate();
    await bed.redis[end]();
    returnedAt = machineTime();
  });
  await members[0].close();
  await bed.quiesce(members);
  return Math.max(...heard) - returnedAt;
};

/** From a flush until Redis holds an isolation again. */
async function afterFlush(bed, members) {
  await members[0].isolate('db');
  await bed.quiesce(members);
  const flushedAt = machineTime();
  await bed.redis.send('FLUSHALL');
  await until(async () => (await bed.redis.send('KEYS', '*:circuit:db')).length);
  return machineTime() - flushedAt;
}

const CASES = [
  ['`isolate()` or `close()` reaches all', 250, 100, commandSpread],
  ['a passed probe closes all', 250, 5, probeSpread],
  ['next probe after `kill -9` of the prober', 2000, 3, takeover],
  ['in step after a restart', 2000, 3, backInStep('kill', 'boot')],
  ['in step after a freeze', 2000, 3, backInStep('freeze', 'thaw')],
  ['an isolation is back after a flush', 2000, 3, afterFlush],
];

/** The times that the fleet promises, among eight processes. */
export async function times() {
  const rows = [];
  for (const kind of ['ioredis', 'node-redis']) {
    await Testbed.run(kind, async (bed) => {
      const members = await bed.processes(PROCESSES, { circuit });
      // Only a circuit that exists announces anything.
      await Promise.all(members.map((member) => member.snapshot()));
      for (const [title, limit, runs, sample] of CASES) {
        const ms = await repeat(runs, (run) => sample(bed, members, run));
        await Promise.all(members.map((member) => member.rest()));
        const worst = Math.max(...ms);
        const verdict = `${figure(limit)} ${mark(worst <= limit)}`;
        rows.push([title, kind, `${runs}`, figure(median(ms), 1), figure(worst, 1), verdict]);
      }
    });
  }
  const head = ['what', 'client', 'runs', 'median', 'worst', 'limit'];
  printTable(`Milliseconds among ${PROCESSES} processes`, head, rows, 2);
}
