import type { CallTraits } from '../parts/trait-source';
import { MAX_FIELDS } from '../parts/traits';
import { ANYTHING, checkOptions, DURATION, FUNCTION, having, problemsWith } from '../support/rules';
import type { Rule } from '../support/rules';
import { isPlainObject, ownValue } from '../support/values';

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

type Labels<Data> = Pick<ExecuteOptions<never, Data>, 'data' | 'traits'>;

/** What `stream()` takes. */
export interface StreamOptions<Item = never, Data = unknown> extends Labels<Data> {
  /** The caller's cancellation. It closes the source, and the reader gets its reason. */
  signal?: AbortSignal;
  /** The milliseconds that the first item may take. Then the stream ends in a `TimeoutError`. */
  timeout?: number;
  /** The milliseconds that the reader may have to wait for each later item. */
  idleTimeout?: number;
  /** Gives the items of a stream that was refused, or that failed before its first item. */
  fallback?: (error: unknown) => Items<Item> | PromiseLike<Items<Item>>;
}

/** A string is iterable too, but whoever gives one means a single item. */
type Items<Item> = AsyncIterable<Item> | (Iterable<Item> & object);

const TRAIT_TYPES = ['string', 'number', 'boolean', 'undefined'];
export const TRAITS: Rule = [
  (value) => {
    const keys = isPlainObject(value) ? Object.keys(value) : undefined;
    const isScalar = (key: string): boolean => TRAIT_TYPES.includes(typeof ownValue(value, key));
    return !!keys && keys.length <= MAX_FIELDS && keys.every(isScalar);
  },
  `a plain object of at most ${MAX_FIELDS} strings, numbers and booleans`,
];
export const SIGNAL = having('addEventListener', 'an AbortSignal');
const LABELS = { data: ANYTHING, traits: TRAITS };
const RULES = { signal: SIGNAL, timeout: DURATION, fallback: FUNCTION, ...LABELS };
export const STREAM_RULES = { ...RULES, idleTimeout: DURATION };

/** @throws TypeError if `fn` is no function, or CircuitOptionsError with every problem of `options`. */
export function checkCall(fn: unknown, options: unknown, rules = RULES): void {
  if (typeof fn !== 'function') throw new TypeError(problemsWith('fn', fn, FUNCTION)[0]);
  if (options !== undefined) checkOptions(options, rules);
}
