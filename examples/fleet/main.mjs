// Four processes that share their circuit and four that do not, through the same outage.
// Each is a Member (spec/redis/support/member.cjs) with default options.
import { setTimeout as pause } from 'node:timers/promises';
import { hasRedis } from '../../spec/redis/support/redis-server.cjs';
import { Testbed } from '../../spec/redis/support/testbed.cjs';
import { Chart } from './chart.mjs';

const PROCESSES = 4;
const CALLS_A_SECOND = 2;
const SECONDS = { outageBegins: 2, outageEnds: 22, all: 30 };

if (!hasRedis()) {
  console.error('This demo starts a redis-server of its own. Install Redis and run it again.');
  process.exit(1);
}

await Testbed.run('ioredis', async (bed) => {
  const shared = await bed.processes(PROCESSES);
  const unshared = Array.from({ length: PROCESSES }, () => bed.process());
  await Promise.all(unshared.map((member) => member.snapshot()));

  const chart = new Chart({ shared, unshared }, SECONDS.all, CALLS_A_SECOND);
  for (let second = 0; second < SECONDS.all; second += 1 / CALLS_A_SECOND) {
    const isDown = second >= SECONDS.outageBegins && second < SECONDS.outageEnds;
    bed.origin.answer = () => (isDown ? 503 : 200);
    const results = new Map();
    for (let index = 0; index < PROCESSES; index++) {
      await Promise.all([
        pause(1000 / CALLS_A_SECOND / PROCESSES),
        ...[shared[index], unshared[index]].map(async (it) => results.set(it, await it.call())),
      ]);
    }
    chart.add(isDown, results);
  }
  chart.end();
});
