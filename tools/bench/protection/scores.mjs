import { mean, sum } from '../statistics.mjs';
import { COSTS, replay, replayIdeal } from './replay.mjs';
import { bandsOf, drawRun } from './run.mjs';

/** One set-up's results, in seconds of traffic: for each kind and band, one result for each run. */
export class Score {
  #cells = [];

  constructor(setUp) {
    this.setUp = setUp;
  }

  add(kind, band, results) {
    this.#cells.push({ kind, band, results });
  }

  /** The sum of the cells' means of one of `judge()`'s measures, over the cells that `where` accepts. */
  total(measure, where) {
    return sum(this.#samples(measure, where).map(mean));
  }

  /** The standard error of `total()`, from the spread between runs. It errs high: see `drawRun`. */
  error(measure, where) {
    const variances = this.#samples(measure, where).map((values) => {
      const middle = mean(values);
      return mean(values.map((value) => (value - middle) ** 2)) / (values.length - 1);
    });
    return Math.sqrt(sum(variances));
  }

  #samples(measure, where = () => true) {
    return this.#cells.filter(where).map(({ results }) => results.map((it) => it[measure]));
  }
}

/** How many calls had each outcome. */
export function count(outcomes) {
  const counts = {
    succeeded: 0,
    failed: 0,
    timedOut: 0,
    cutOff: 0,
    lost: 0,
    spared: 0,
    skipped: 0,
  };
  for (const outcome of outcomes) counts[outcome]++;
  return counts;
}

const costOfFailures = ({ failed, timedOut }) => COSTS.failed * failed + COSTS.timedOut * timedOut;

/**
 * A replay's measures, in seconds of traffic: its `cost` beyond the ideal gate's, the successes that
 * it `lost`, and its refusals of `healthy` parts.
 */
export function judge(run, kind, outcomes, ideal) {
  const { queue, isBroken } = run.incident;
  const counts = count(outcomes);
  // Where one call takes another's place, no call has a fate of its own: what is lost is the
  // shortfall from the successes that the origin's capacity, or the workers, allowed.
  const callsCompete = queue || kind.workers;
  const lost = callsCompete
    ? Math.max(0, ideal.succeeded - counts.succeeded)
    : counts.lost + counts.cutOff;
  const unavoidable = costOfFailures(ideal) + (callsCompete ? 0 : ideal.lost);
  const healthy = count(isBroken ? outcomes.filter((_, i) => !isBroken(run.calls[i])) : []);
  return {
    cost: (costOfFailures(counts) + lost - unavoidable) / run.rate,
    lost: lost / run.rate,
    healthy: (healthy.lost + healthy.spared) / run.rate,
  };
}

/** Replays every kind, in every band, with every seed, and gives each set-up's `Score`. */
export async function scoreAll(setUps, kinds, seeds) {
  const scores = setUps.map((setUp) => new Score(setUp));
  for (const kind of kinds) {
    if (process.stderr.isTTY) console.error(`Replaying ${kind.name}…`);
    for (const band of bandsOf(kind)) {
      const results = scores.map(() => []);
      for (const seed of seeds) {
        for (let repeat = 0; repeat < band.runsPerSeed; repeat++) {
          const run = drawRun(kind, band, seed * band.runsPerSeed + repeat);
          const ideal = count(replayIdeal(run));
          for (const [index, setUp] of setUps.entries()) {
            results[index].push(judge(run, kind, await replay(run, setUp), ideal));
          }
        }
      }
      scores.forEach((score, index) => score.add(kind, band, results[index]));
    }
  }
  return scores;
}
