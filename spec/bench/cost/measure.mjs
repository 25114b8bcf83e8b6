import { median, quantile } from '../statistics.mjs';
import { Child } from './child.mjs';
import { contendersOf } from './scenarios/index.mjs';

/** Without these, background compiling and sweeping move the heap's size by a tenth. */
const STEADY_HEAP = ['--single-threaded', '--no-flush-bytecode'];

/** Starts a process for each contender, lets them take turns, and gives each one's rounds. */
async function heat(scenario, { warmUp, rounds }) {
  const names = contendersOf(scenario);
  const flags = scenario.heap ? STEADY_HEAP : [];
  const children = names.map((name) => new Child('contender.mjs', [scenario.name, name], flags));
  await Promise.all(children.map((child) => child.ask()));

  const samples = names.map(() => []);
  for (let round = 0; round < warmUp + rounds; round++) {
    for (let turn = 0; turn < names.length; turn++) {
      const at = (round + turn) % names.length;
      const sample = await children[at].ask('round');
      if (round >= warmUp) samples[at].push(sample);
    }
  }
  await Promise.all(children.map((child) => child.finish()));
  return Object.fromEntries(names.map((name, at) => [name, samples[at]]));
}

/** Each contender's nanoseconds for a call, or bytes for a circuit. */
export async function measureCost(scenario, plan) {
  // Heats are in fresh processes, because the JIT does not compile the same code each time.
  const heats = [];
  while (heats.length < plan.heats) heats.push(await heat(scenario, plan));
  // Other work on the machine only ever adds time, so the lower quartile moves less than the median.
  const costOf = (name) => median(heats.map((samples) => quantile(samples[name], 0.25)));
  return Object.fromEntries(contendersOf(scenario).map((name) => [name, costOf(name)]));
}
