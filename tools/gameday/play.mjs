import { setTimeout as sleep } from 'node:timers/promises';

/** How long calls may go on after a scenario's last arrival, in milliseconds. */
const LONGEST_DRAIN = 30_000;

/** One arm's calls, and what became of them. */
class Recording {
  /** The arrivals. One that succeeded has its `latency`. */
  calls = [];
  mostInFlight = 0;
  firstError;
  #inFlight = new Set();

  add(arrival, stage) {
    const call = { at: arrival.at, timely: arrival.timely, latency: undefined };
    const began = performance.now();
    const ended = stage
      .call(arrival)
      .then(
        () => (call.latency = performance.now() - began),
        (error) => (this.firstError ??= error),
      )
      .finally(() => this.#inFlight.delete(ended));
    this.calls.push(call);
    this.#inFlight.add(ended);
    this.mostInFlight = Math.max(this.mostInFlight, this.#inFlight.size);
  }

  drained() {
    return Promise.race([Promise.all(this.#inFlight), sleep(LONGEST_DRAIN)]);
  }
}

/** Gives every stage the scenario's calls at the same moments, and gives each one's recording. */
export async function play(scenario, stages) {
  const began = performance.now();
  const until = (second) => sleep(Math.max(0, began + 1000 * second - performance.now()));
  const recordings = stages.map(() => new Recording());

  async function makeCalls() {
    for (const arrival of scenario.calls.toSorted((a, b) => a.at - b.at)) {
      await until(arrival.at);
      stages.forEach((stage, index) => recordings[index].add(arrival, stage));
    }
    await Promise.all(recordings.map((recording) => recording.drained()));
  }

  const events = stages.flatMap(({ events = {} }) => Object.entries(events));
  await Promise.all([makeCalls(), ...events.map(([second, event]) => until(second).then(event))]);
  for (const recording of recordings) assertHealthyBefore(scenario, recording);
  return recordings;
}

/** If calls fail before the trouble, the stage is broken and its figures mean nothing. */
function assertHealthyBefore({ name, start }, { calls, firstError }) {
  const before = calls.filter(({ at }) => at < start - 1);
  const failed = before.filter(({ latency }) => latency === undefined);
  if (failed.length > 0.1 * before.length) {
    const message = `${name}: ${failed.length} of ${before.length} calls failed before the trouble`;
    throw new Error(message, { cause: firstError });
  }
}
