// One contender in one scenario. `measure.mjs` forks it and asks for one round at a time. Run by
// hand it does 300 rounds, for a profile: node --cpu-prof contender.mjs 'execute, defaults' ours
import { on } from 'node:events';
import { median } from '../statistics.mjs';
import { heapForEach } from './heap.mjs';
import { groups } from './scenarios/index.mjs';
import { Workload } from './workload.mjs';

/** Long enough to hold its share of garbage collection, short enough to often run undisturbed. */
const ROUND_NS = 10e6;

const [name, contender] = process.argv.slice(2);
const unquoted = (text) => text.replaceAll('`', '');
const scenario = Object.values(groups)
  .flat()
  .find((it) => unquoted(it.name) === unquoted(name));

const workload = new Workload(scenario, contender);
let calls = 100;

async function round() {
  if (scenario.heap) return heapForEach(scenario, scenario[contender]);
  const cost = await workload.time(calls);
  calls = Math.min(calls * 4, Math.ceil(ROUND_NS / cost));
  return cost;
}

if (!scenario.heap) await workload.prepare();

if (process.send) {
  process.send('ready');
  for await (const [message] of on(process, 'message')) {
    if (message === 'finish') break;
    process.send(await round());
  }
  await workload.proveGuarded();
} else {
  const costs = [];
  while (costs.length < (scenario.heap ? 1 : 300)) costs.push(await round());
  console.log(median(costs).toFixed(0), scenario.heap ? 'bytes' : 'ns for a whole call');
}
process.exit(0);
