import { SERVER_ERROR, TIMEOUT } from './incidents.mjs';

const sure = (failure, after, error) => ({ risk: 1, failure, outcome: failure, after, error });

/** The dependency in one replay of a run. */
export class Origin {
  #run;
  #queue;

  constructor(run) {
    this.#run = run;
    this.#queue = run.incident.queue?.();
  }

  /**
   * What would come of a call sent at `time`: when it ends (`after`), any `error`, and its `outcome`.
   * With the chance `risk`, that is `failure`.
   */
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
    const wait = this.#queue?.waitAt(time, call) ?? 0;
    const after = wait + (fails ? failsAfter : takes);

    if (wait > incident.longestWait) return { ...sure('failed', 5, SERVER_ERROR), shed: true };
    if (after > incident.timeout) return sure('timedOut', incident.timeout, TIMEOUT);
    if (after > incident.late) return sure('timedOut', after, fails ? error : undefined);
    const failure = error === SERVER_ERROR ? 'failed' : 'timedOut';
    if (fails) return { risk, failure, outcome: failure, after, error };
    return { risk, failure, outcome: 'succeeded', after };
  }

  /** Takes a call, and says what comes of it. */
  receive(call, time) {
    const answer = this.predict(call, time);
    if (!answer.shed) this.#queue?.add(time, call);
    return answer;
  }
}
