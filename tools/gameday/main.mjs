// npm run gameday -- [word…]
// Puts real programs on loopback through real incidents, in real time. A word from a scenario's name
// runs only that one. BREAKER_DIST=path/to/dist measures another build as "ours".
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { parseArgs } from 'node:util';
import { machine, versionsOf } from '../bench/report.mjs';
import { ARMS } from './arms.mjs';
import { databaseScenarios } from './database-scenarios.mjs';
import { httpScenarios } from './http-scenarios.mjs';
import { play } from './play.mjs';
import { Programs } from './programs.mjs';
import { printResults } from './tables.mjs';

const ALL = [...httpScenarios, ...databaseScenarios];

const { positionals: words } = parseArgs({ allowPositionals: true });
const fits = ({ name }, word) => name.toLowerCase().includes(word.toLowerCase());
const unknown = words.find((word) => !ALL.some((scenario) => fits(scenario, word)));
if (unknown !== undefined) {
  throw new RangeError(`"${unknown}" fits none of: ${ALL.map(({ name }) => name).join('; ')}`);
}
const scenarios = ALL.filter((it) => !words.length || words.some((word) => fits(it, word)));

const programs = new Programs(scenarios.flatMap(({ needs = [] }) => needs));
try {
  // Each arm has a dependency of its own. All are up before any call is made, as starting is hard work.
  const stages = [];
  for (const scenario of scenarios) {
    stages.push(await Promise.all(ARMS.map((arm) => scenario.setUp(arm, programs))));
  }
  const seconds = Math.max(...scenarios.map(({ end }) => end));
  console.error(`Playing for ${seconds} s: ${scenarios.map(({ name }) => name).join('; ')}.`);

  const lag = monitorEventLoopDelay();
  lag.enable();
  const results = await Promise.all(scenarios.map((it, index) => play(it, stages[index])));
  console.log(`${machine()}; ${versionsOf('cockatiel', 'ofetch', 'pg')}.`);
  console.log(`The callers' event loop was at most ${Math.round(lag.max / 1e6)} ms late.\n`);
  printResults(scenarios, results);
} finally {
  await programs.stop();
}
// Calls that never ended would keep the process alive.
process.exit();
