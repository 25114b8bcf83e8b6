import assert from 'node:assert/strict';
import { seededRandom } from '../random.mjs';
import { median } from '../statistics.mjs';
import { Child } from './child.mjs';
import { CONTENDERS } from './scenarios/index.mjs';
import { contendersAt } from './scenarios/loopback.mjs';
import { Workload } from './workload.mjs';

const WARM_UP = 100;
const ROUNDS = 900;
const REQUESTS = 32;

/**
 * Plain ofetch's requests a second on a real server, and each contender's `share` of that. Here the
 * contenders share a process and its connections: two processes that both run plain ofetch differ
 * by several percent, which is more than the effect to be found.
 */
export async function measureThroughput(load) {
  const server = new Child('server.mjs');
  const scenario = { ...load, ...contendersAt(await server.ask()) };
  const workloads = CONTENDERS.map((name) => ({ name, workload: new Workload(scenario, name) }));
  const random = seededRandom(1);

  const rounds = [];
  while (rounds.length < WARM_UP + ROUNDS) {
    const round = {};
    // In a random order, so that garbage collection cannot fall into step with one contender.
    for (const waiting = [...workloads]; waiting.length > 0;) {
      const [{ name, workload }] = waiting.splice(Math.floor(random() * waiting.length), 1);
      round[name] = await workload.time(REQUESTS);
    }
    rounds.push(round);
  }
  const sent = rounds.length * CONTENDERS.length * REQUESTS;
  assert.equal(await server.ask('count'), sent, 'Requests that were served');
  for (const { workload } of workloads) await workload.proveGuarded();
  await server.finish();

  // Each round is set against ofetch's of the same moment, so that drift cancels.
  const timed = rounds.slice(WARM_UP);
  const shareOf = (name) => median(timed.map((round) => round.bare / round[name]));
  return {
    perSecond: 1e9 / median(timed.map((round) => round.bare)),
    share: Object.fromEntries(CONTENDERS.map((name) => [name, shareOf(name)])),
  };
}
