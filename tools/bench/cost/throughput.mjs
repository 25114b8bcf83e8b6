import assert from 'node:assert/strict';
import { seededRandom } from '../random.mjs';
import { median } from '../statistics.mjs';
import { Child } from './child.mjs';
import { contendersOf } from './scenarios/index.mjs';
import { Workload } from './workload.mjs';

/** The share of the rounds that only warm the code up. */
const WARM_UP = 0.1;

/**
 * The requests a second on a real server with no breaker, and each contender's `share` of that. Here the
 * contenders share a process and its connections: two processes that both run plain ofetch differ
 * by several percent, which is more than the effect to be found.
 */
export async function measureThroughput(load) {
  const server = new Child('server.mjs');
  const { roundCount = 1000, requests = 32 } = load;
  const scenario = { ...load, ...load.contendersAt(await server.ask()) };
  const contenders = contendersOf(scenario);
  const workloads = contenders.map((name) => ({ name, workload: new Workload(scenario, name) }));
  const random = seededRandom(1);

  const rounds = [];
  while (rounds.length < roundCount) {
    const round = {};
    // In a random order, so that garbage collection cannot fall into step with one contender.
    for (const waiting = [...workloads]; waiting.length > 0;) {
      const [{ name, workload }] = waiting.splice(Math.floor(random() * waiting.length), 1);
      round[name] = await workload.time(requests);
    }
    rounds.push(round);
  }
  const sent = rounds.length * contenders.length * requests;
  assert.equal(await server.ask('count'), sent, 'Requests that were served');
  for (const { workload } of workloads) await workload.proveGuarded();
  await server.finish();

  // Each round is set against the bare one of the same moment, so that drift cancels.
  const timed = rounds.slice(roundCount * WARM_UP);
  const shareOf = (name) => median(timed.map((round) => round.bare / round[name]));
  return {
    perSecond: 1e9 / median(timed.map((round) => round.bare)),
    share: Object.fromEntries(contenders.map((name) => [name, shareOf(name)])),
  };
}
