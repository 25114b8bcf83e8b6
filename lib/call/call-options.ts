import {
  ANYTHING,
  DURATION,
  FUNCTION,
  having,
  problemsIn,
  problemsWith,
  rejectProblems,
} from '../support/rules';

/** What `execute()` and `wrap()` take. */
export interface ExecuteOptions<Fallback = never, Data = unknown> {
  /** The caller's cancellation. If it has aborted already, the call rejects with its reason. */
  signal?: AbortSignal;
  /** After this many milliseconds, abort `context.signal` and reject with a `TimeoutError`. */
  timeout?: number;
  /** Gives the result of a call that ended in a failure or a refusal. */
  fallback?: (error: unknown) => Fallback | PromiseLike<Fallback>;
  /** Anything that callbacks and listeners should find in `context.data`. */
  data?: Data;
}

export const SIGNAL = having('addEventListener', 'an AbortSignal');
export const CALL_RULES = { signal: SIGNAL, timeout: DURATION, fallback: FUNCTION, data: ANYTHING };

/** @throws TypeError if `fn` is no function, or CircuitOptionsError with every problem of `options`. */
export function checkCall(fn: unknown, options: unknown, rules = CALL_RULES): void {
  if (typeof fn !== 'function') throw new TypeError(problemsWith('fn', fn, FUNCTION)[0]);
  if (options !== undefined) rejectProblems(problemsIn(options, rules));
}
