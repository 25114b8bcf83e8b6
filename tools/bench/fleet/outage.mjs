import { setTimeout as pause } from 'node:timers/promises';
import { eventsOf, Testbed } from '../../../spec/redis/support/testbed.cjs';
import { machineTime } from '../../../spec/redis/support/until.cjs';
import { mark, printTable, times } from '../report.mjs';
import { callEvery, figure } from './measure.mjs';

const PROCESSES = 8;
const HEALTHY = 10_000;
const OUTAGE = 60_000;
const TARGET = 0.25;

const LOADS = [
  { title: '10 a second', ms: 100 },
  { title: '2 a second', ms: 500 },
  { title: '2 a second, all at the same instant', ms: 500, together: true },
  { title: 'one every 2 s', ms: 2000 },
];

function run({ ms, together }, isShared, allReady) {
  return Testbed.run('ioredis', async (bed) => {
    const members = Array.from({ length: PROCESSES }, () => bed.process());
    await Promise.all(members.map((member) => (isShared ? member.join() : member.snapshot())));
    // A first request loads Node's HTTP client, which a circuit would take for the origin's latency.
    await Promise.all(members.map((member) => member.call('plain')));
    await allReady();
    await callEvery(members, ms, together);
    await pause(HEALTHY);

    bed.origin.answer = () => 503;
    await pause(OUTAGE);
    bed.origin.answer = () => 200;
    const mendedAt = machineTime();
    await bed.reach(members, 'closed');

    const closedAt = Math.max(...members.map((member) => eventsOf(member, 'closed').at(-1).at));
    const wasted = bed.origin.hits.filter(({ status }) => status === 503).length;
    return { wasted, recovery: `${figure((closedAt - mendedAt) / 1000, 1)} s` };
  });
}

/** Gives a function whose promises resolve when it has been called `count` times. */
function barrier(count) {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return () => (--count === 0 ? open() : opened);
}

/** Eight processes through an outage of a minute, on default options. The fleets run side by side. */
export async function outage() {
  const allReady = barrier(2 * LOADS.length);
  const rows = await Promise.all(
    LOADS.map(async (load) => {
      const [shared, alone] = await Promise.all([true, false].map((it) => run(load, it, allReady)));
      const share = shared.wasted / alone.wasted;
      const verdict = `${times(share)} ${mark(share <= TARGET)}`;
      return [
        load.title,
        `${shared.wasted}`,
        `${alone.wasted}`,
        verdict,
        shared.recovery,
        alone.recovery,
      ];
    }),
  );
  printTable(
    `${PROCESSES} processes, an outage of ${OUTAGE / 1000} s`,
    [
      'calls of each',
      'wasted',
      'unshared',
      `at most ${times(TARGET)}`,
      'all closed after',
      'unshared',
    ],
    rows,
  );
}
