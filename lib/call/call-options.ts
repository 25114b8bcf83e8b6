import { isPlainObject, ownValue } from '../support/plain-data';
import {
  ANYTHING,
  DURATION,
  FUNCTION,
  having,
  problemsIn,
  problemsWith,
  rejectProblems,
  type Rule,
} from '../support/rules';

/** What sets a call apart from others, such as `{ table: 'orders' }`. */
export type CallTraits = Readonly<Record<string, string | number | boolean | undefined>>;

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
  /** What sets this call apart, so that a broken part can be stopped alone. Only the keys are ever shown. */
  traits?: CallTraits;
}

export const SIGNAL = having('addEventListener', 'an AbortSignal');
const MAX_TRAITS = 16;
const TRAIT_TYPES = ['string', 'number', 'boolean', 'undefined'];
export const TRAITS: Rule = [
  (value) => {
    const keys = isPlainObject(value) ? Object.keys(value) : undefined;
    const isScalar = (key: string): boolean => TRAIT_TYPES.includes(typeof ownValue(value, key));
    return !!keys && keys.length <= MAX_TRAITS && keys.every(isScalar);
  },
  `a plain object of at most ${MAX_TRAITS} strings, numbers and booleans`,
];
export const CALL_RULES = {
  signal: SIGNAL,
  timeout: DURATION,
  fallback: FUNCTION,
  data: ANYTHING,
  traits: TRAITS,
};

/** @throws TypeError if `fn` is no function, or CircuitOptionsError with every problem of `options`. */
export function checkCall(fn: unknown, options: unknown, rules = CALL_RULES): void {
  if (typeof fn !== 'function') throw new TypeError(problemsWith('fn', fn, FUNCTION)[0]);
  if (options !== undefined) rejectProblems(problemsIn(options, rules));
}
