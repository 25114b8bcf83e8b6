import { mean, sum } from '../statistics.mjs';
import { replay, traffic } from './replay.mjs';

/** One set-up's results: a cell for each incident at each rate, with a tally for each seed. */
export class Score {
  #cells = [];

  constructor(name) {
    this.name = name;
  }

  add(cell) {
    this.#cells.push(cell);
  }

  /** Calls of these `kinds`, for each seed of each cell that fits `{ incident?, rate? }`. */
  #counts(kinds, where = {}) {
    return this.#cells
      .filter((cell) => Object.entries(where).every(([key, value]) => cell[key] === value))
      .map(({ rate, tallies }) => ({
        rate,
        runs: tallies.map((tally) => sum(kinds.map((kind) => tally[kind]))),
      }));
  }

  /** Calls of one kind in an average run. */
  calls(kind, where) {
    return sum(this.#counts([kind], where).map(({ runs }) => mean(runs)));
  }

  /** Wrong decisions in seconds of traffic, so that every rate weighs the same. */
  seconds(where, kinds = ['failed', 'lost']) {
    return sum(this.#counts(kinds, where).map(({ rate, runs }) => mean(runs) / rate));
  }

  /** The standard error of `seconds()`, from the spread between seeds. */
  error() {
    const variances = this.#counts(['failed', 'lost']).map(({ rate, runs }) => {
      const middle = mean(runs);
      return mean(runs.map((run) => ((run - middle) / rate) ** 2)) / (runs.length - 1);
    });
    return Math.sqrt(sum(variances));
  }
}

/** Replays every incident at every load against every set-up, and maps each to its `Score`. */
export async function scoreAll(setUps, incidents, loads) {
  const scores = new Map(setUps.map((setUp) => [setUp, new Score(setUp.name)]));
  let seed = 0;
  for (const incident of incidents) {
    for (const { rate, seeds } of loads) {
      const runs = Array.from({ length: seeds }, () => traffic(incident, rate, ++seed));
      for (const [setUp, score] of scores) {
        const tallies = [];
        for (const run of runs) tallies.push(await replay(run, setUp));
        score.add({ incident: incident.name, rate, tallies });
      }
    }
  }
  return scores;
}
