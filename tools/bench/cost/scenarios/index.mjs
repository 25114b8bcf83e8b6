import { functions } from './functions.mjs';
import { loopback } from './loopback.mjs';
import { memory } from './memory.mjs';
import { methods } from './methods.mjs';
import { requests } from './requests.mjs';

/**
 * Every row of the benchmark. A scenario has a `name` and, for each contender that takes part, a
 * function that sets it up and returns `call(i)`, where `i` counts the calls. It may also have:
 *
 * - `isHeadline`: one of the few rows that come first, and are measured in five heats.
 * - `outcome`: how each call must end, a key of `OUTCOMES` in `workload.mjs`. Default `'answered'`.
 * - `attempts`, `notes`: how often each call must reach the dependency, and call `note()`.
 * - `inFlight`: calls are started this many at a time.
 * - `circuits`: how many to make before measuring.
 * - `unguarded`: no circuit is meant to open.
 */
export const groups = { functions, methods, requests, memory, loopback };

/** `bare` has no breaker. */
export const CONTENDERS = ['bare', 'control', 'ours', 'cockatiel', 'opossum'];

/** Whether a scenario's calls never reach the dependency, so that all of their time is the cost. */
export const isRefusal = ({ outcome }) => outcome === 'refused' || outcome === 'spared';

/** The contenders that take part in a scenario. */
export const contendersOf = (scenario) =>
  CONTENDERS.filter((name) => scenario[name] && !(name === 'bare' && isRefusal(scenario)));
