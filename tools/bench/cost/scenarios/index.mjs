import { wholeProcess } from '../process/measure.mjs';
import { functions } from './functions.mjs';
import { loopback } from './loopback.mjs';
import { memory } from './memory.mjs';
import { methods } from './methods.mjs';
import { requests } from './requests.mjs';
import { trouble } from './trouble.mjs';

/**
 * Every row of the benchmark. A scenario has a `name` and, for each contender that takes part, a
 * function that sets it up and returns `call(i)`, where `i` counts the calls. It may also have:
 *
 * - `isHeadline`: one of the few rows that come first, and are measured in five heats.
 * - `budget`: the most that ours may cost, as a share of the cheaper peer's cost.
 * - `outcome`: how each call must end, a key of `OUTCOMES` in `workload.mjs`. Default `'answered'`.
 * - `attempts`, `notes`: how often each call must reach the dependency, and call `note()`.
 * - `inFlight`: calls are started this many at a time.
 * - `circuits`: how many to make before measuring.
 * - `unguarded`: no circuit is meant to open.
 * - `measure(heats)`: it measures its own throughput, and has no contenders here.
 * - `inTrouble`: ours is kept with a broken part and recent failures, made by calls with `i` under 0.
 */
export const groups = {
  functions,
  methods,
  requests,
  trouble,
  memory,
  loopback,
  process: wholeProcess,
};

/** With a timeout the peers do what ours does with no options: without one they see no hang. */
export const TIMED_PEERS = ['timedCockatiel', 'timedOpossum'];
export const PLAIN_PEERS = ['cockatiel', 'opossum'];

/** `bare` has no breaker. */
export const CONTENDERS = ['bare', 'control', 'ours', ...TIMED_PEERS, ...PLAIN_PEERS];

/** Whether a scenario's calls never reach the dependency, so that all of their time is the cost. */
export const isRefusal = ({ outcome }) => outcome === 'refused' || outcome === 'spared';

/** The contenders that take part in a scenario. */
export const contendersOf = (scenario) =>
  CONTENDERS.filter((name) => scenario[name] && !(name === 'bare' && isRefusal(scenario)));
