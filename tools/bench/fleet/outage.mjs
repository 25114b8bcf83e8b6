import { setTimeout as pause } from 'node:timers/promises';
import { eventsOf, Testbed } from '../../../spec/redis/support/testbed.cjs';
import { machineTime } from '../../../spec/redis/support/until.cjs';
import { mark, printTable, times } from '../report.mjs';
import { callTwiceASecond, figure, traffic } from './measure.mjs';

const PROCESSES = 8;
const HEALTHY = 10_000;
const OUTAGE = 60_000;
const TARGET = 0.25;

const FLEETS = [
  { title: 'unshared', kind: 'ioredis', isShared: false },
  { title: 'ioredis', kind: 'ioredis' },
  { title: 'node-redis', kind: 'node-redis' },
  { title: 'ioredis, calls at the same instant', kind: 'ioredis', together: true },
];

function run({ kind, isShared = true, together }) {
  return Testbed.run(kind, async (bed) => {
    const members = Array.from({ length: PROCESSES }, () => bed.process());
    await Promise.all(members.map((member) => (isShared ? member.join() : member.snapshot())));
    await callTwiceASecond(members, together);
    const healthy = await traffic(bed.redis, () => pause(HEALTHY));

    bed.origin.answer = () => 503;
    const failing = await traffic(bed.redis, () => pause(OUTAGE));
    bed.origin.answer = () => 200;
    const mendedAt = machineTime();
    await bed.reach(members, 'closed');

    const closedAt = Math.max(...members.map((member) => eventsOf(member, 'closed').at(-1).at));
    const wasted = bed.origin.hits.filter(({ status }) => status === 503).length;
    return { wasted, healthy, failing, recovery: closedAt - mendedAt };
  });
}

/** Eight processes through an outage of a minute, on default options. The fleets run side by side. */
export async function outage() {
  const results = await Promise.all(FLEETS.map(run));
  const rows = results.map(({ wasted, healthy, failing, recovery }, index) => {
    const share = wasted / results[0].wasted;
    return [
      FLEETS[index].title,
      `${wasted}`,
      index === 0 ? '' : `${times(share)} ${mark(share <= TARGET)}`,
      `${figure(recovery / 1000, 1)} s`,
      figure((healthy.reads + healthy.scripts) / healthy.seconds, 1),
      `${failing.scripts}`,
    ];
  });
  printTable(
    `${PROCESSES} processes, two calls a second each, an outage of ${OUTAGE / 1000} s`,
    [
      'fleet',
      'calls wasted',
      `at most ${times(TARGET)}`,
      'all closed after',
      'commands/s, healthy',
      'scripts, outage',
    ],
    rows,
  );
}
