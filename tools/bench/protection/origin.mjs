import { SERVER_ERROR, TIMEOUT } from './incidents.mjs';
import { WorkQueue } from './work-queue.mjs';

/** The dependency in one replay of a run. */
export class Origin {
  #run;
  #queue;

  constructor(run) {
    this.#run = run;
    this.#queue = run.incident.steps && new WorkQueue(run.incident.steps);
  }

  /** What would come of a call sent at `time`: its `risk`, when it ends (`after`) and any `error`. */
  predict(call, time) {
    const { incident, start, length, background } = this.#run;
    const elapsed = time - start;
    const change = elapsed >= 0 && elapsed < length ? incident.during : incident.always;
    const {
      risk = background,
      takes = call.latency,
      failsAfter = takes,
      error = SERVER_ERROR,
    } = change?.(call, elapsed) ?? {};
    const fails = call.luck < risk;
    const wait = this.#queue?.waitAt(time) ?? 0;
    const after = wait + (fails ? failsAfter : takes);

    if (wait > incident.longestWait) return { risk: 1, after: 5, error: SERVER_ERROR, shed: true };
    if (after > incident.timeout) return { risk: 1, after: incident.timeout, error: TIMEOUT };
    return { risk, after, error: fails ? error : undefined };
  }

  /** Takes a call, and says what comes of it. */
  receive(call, time) {
    const answer = this.predict(call, time);
    if (!answer.shed) this.#queue?.add(time);
    return answer;
  }
}
