import { quantile } from '../statistics.mjs';
import { Child } from './child.mjs';
import { CONTENDERS, contendersOf, PLAIN_PEERS, TIMED_PEERS } from './scenarios/index.mjs';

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

function summarize(samples) {
  // Other work on the machine only ever adds time, so the lower quartile moves less than the median.
  const costOf = (name, absent) => (samples[name] ? quantile(samples[name], 0.25) : absent);
  const bare = costOf('bare', 0);
  const added = (name) => costOf(name, Infinity) - bare;
  const peers = TIMED_PEERS.some((name) => samples[name]) ? TIMED_PEERS : PLAIN_PEERS;
  const best = Math.min(...peers.map(added));
  return {
    ...Object.fromEntries(CONTENDERS.map((name) => [name, added(name)])),
    bare,
    best,
    ratio: best > 0 ? added('ours') / best : Infinity,
  };
}

/**
 * The nanoseconds of a `bare` call and what each breaker adds to it, or the bytes of a circuit.
 * A peer that takes no part costs `Infinity`. `ratio` is ours over the `best` peer's, which
 * is one with a timeout wherever those take part.
 */
export async function measureCost(scenario, plan) {
  // Heats are in fresh processes, because the JIT does not compile the same code each time.
  const heats = [];
  while (heats.length < plan.heats) heats.push(summarize(await heat(scenario, plan)));
  // The middle heat as a whole: the machine's speed drifts, so figures from two do not compare.
  heats.sort((a, b) => a.ratio - b.ratio || a.ours - b.ours);
  return heats[Math.floor(heats.length / 2)];
}
