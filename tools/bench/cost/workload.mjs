import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { ANSWER, dependency, FAULT, SPARE } from './dependency.mjs';
import { isRefusal } from './scenarios/index.mjs';

const isOpenError = (error) =>
  error.code === 'ERR_CIRCUIT_OPEN' || error.code === 'EOPENBREAKER' || error.isBrokenCircuitError;

/** The ways in which a call may be meant to end: with this result, or with such an error. */
const OUTCOMES = {
  answered: { result: ANSWER, fits: () => false },
  spared: { result: SPARE, fits: () => false },
  failed: { fits: (error) => error === FAULT || error.status === 503 },
  refused: { fits: isOpenError },
};

/** Fails calls until one no longer reaches the dependency. */
async function trip(call) {
  dependency.down = true;
  for (let tries = 0; tries < 1000; tries++) {
    const { reached } = dependency;
    await Promise.allSettled([(async () => call(0))()]);
    if (dependency.reached === reached) return;
  }
  assert.fail('No circuit opened, so these calls are not behind one');
}

/** Makes a call that the dependency fails, and gives the error. */
async function failing(call, i) {
  dependency.down = true;
  const [{ reason }] = await Promise.allSettled([call(i)]);
  dependency.down = false;
  return reason;
}

/** Fails one sort of call until it is refused as a part, and then one of the sort `other`. */
async function causeTrouble(call, other) {
  for (let tries = 0; !(await failing(call, -1)).part; tries++) {
    assert(tries < 500, 'No part was singled out, so these calls would not be in trouble');
    await call(0);
    await setTimeout(10);
  }
  await failing(call, other);
}

/** One contender's calls in one scenario. Each is checked, so that no row times the wrong thing. */
export class Workload {
  #scenario;
  #contender;
  #call;
  #outcome;
  #next = 0;

  constructor(scenario, contender) {
    this.#scenario = scenario;
    this.#contender = contender;
    this.#call = scenario[contender]();
    this.#outcome = OUTCOMES[scenario.outcome ?? 'answered'];
  }

  async prepare() {
    const { outcome, circuits } = this.#scenario;
    if (isRefusal(this.#scenario)) await trip(this.#call);
    dependency.down = outcome === 'failed';
    if (circuits) await this.time(circuits);
  }

  /** Makes at least `wanted` calls, and gives the nanoseconds for each. */
  async time(wanted) {
    const { inFlight = 1, notes = 0, attempts = 1, inTrouble } = this.#scenario;
    if (inTrouble && this.#contender === 'ours') await causeTrouble(this.#call, -2 - this.#next);
    const calls = Math.ceil(wanted / inFlight) * inFlight;
    const before = { ...dependency };
    const began = performance.now();
    if (inFlight === 1) await this.#oneByOne(calls);
    else for (let done = 0; done < calls; done += inFlight) await this.#together(inFlight);
    const elapsed = performance.now() - began;

    const reached = isRefusal(this.#scenario) ? 0 : calls * attempts;
    assert.equal(dependency.reached - before.reached, reached, 'Calls that reached the dependency');
    assert.equal(dependency.noted - before.noted, calls * notes, 'Hooks and listeners that ran');
    return (elapsed * 1e6) / calls;
  }

  /** Proves that this set-up has a working breaker. It comes last, to leave the JIT undisturbed. */
  async proveGuarded() {
    const { unguarded, outcome } = this.#scenario;
    if (unguarded || outcome === 'failed' || ['bare', 'control'].includes(this.#contender)) return;
    await trip(this.#scenario[this.#contender]());
    dependency.down = false;
  }

  async #oneByOne(calls) {
    const call = this.#call;
    const { result, fits } = this.#outcome;
    const first = this.#next;
    const end = (this.#next += calls);
    for (let i = first; i < end; i++) {
      let got;
      try {
        got = await call(i);
      } catch (error) {
        if (fits(error)) continue;
        throw error;
      }
      if (got !== result || result === undefined) assert.fail(`A call gave ${got}`);
    }
  }

  async #together(calls) {
    const { reached } = dependency;
    const running = [];
    for (let i = 0; i < calls; i++) running.push(this.#call(this.#next++));
    await running[0];
    assert.equal(dependency.reached - reached, calls, 'Calls begun before the first one ended');
    const results = await Promise.all(running);
    assert(results.every((result) => result === this.#outcome.result));
  }
}
