import { mean, sum } from '../statistics.mjs';
import { replay, replayIdeal } from './replay.mjs';
import { BANDS, drawRun } from './run.mjs';

/** One set-up's results, in seconds of traffic: for each kind and band, one result for each run. */
export class Score {
  #cells = [];

  constructor(setUp) {
    this.setUp = setUp;
  }

  add(kind, band, results) {
    this.#cells.push({ kind, band, results });
  }

  /** The sum of the cells' means of `wrong` or `lost`, over the cells that `where` accepts. */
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
  const counts = { succeeded: 0, failed: 0, lost: 0, spared: 0, skipped: 0 };
  for (const outcome of outcomes) counts[outcome]++;
  return counts;
}

/** The wrong calls beyond the ideal gate's, and the lost successes, in seconds of traffic. */
export function judge(run, kind, counts, ideal) {
  // Where one call takes another's place, no call has a fate of its own: what is lost is the
  // shortfall from the successes that the origin's capacity, or the workers, allowed.
  const callsCompete = run.incident.steps || kind.workers;
  const lost = callsCompete ? Math.max(0, ideal.succeeded - counts.succeeded) : counts.lost;
  const unavoidable = ideal.failed + (callsCompete ? 0 : ideal.lost);
  return { wrong: (counts.failed + lost - unavoidable) / run.rate, lost: lost / run.rate };
}

/** Replays every kind, in every band, with every seed, and gives each set-up's `Score`. */
export async function scoreAll(setUps, kinds, seeds, onProgress) {
  const scores = setUps.map((setUp) => new Score(setUp));
  for (const kind of kinds) {
    onProgress(kind);
    for (const band of BANDS) {
      const results = scores.map(() => []);
      for (const seed of seeds) {
        for (let repeat = 0; repeat < band.runsPerSeed; repeat++) {
          const run = drawRun(kind, band, seed * band.runsPerSeed + repeat);
          const ideal = count(replayIdeal(run));
          for (const [index, setUp] of setUps.entries()) {
            results[index].push(judge(run, kind, count(await replay(run, setUp)), ideal));
          }
        }
      }
      scores.forEach((score, index) => score.add(kind, band, results[index]));
    }
  }
  return scores;
}
