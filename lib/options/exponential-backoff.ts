import { check, checkOptions, DURATION, MAX_DURATION, numberFrom } from '../support/rules';
import type { BreakArguments } from './circuit-options';

/** What `exponentialBackoff()` takes. */
export interface ExponentialBackoffOptions {
  /** The first break, before jitter. Default: 5,000 ms, or `max` if that is less. */
  initial?: number;
  /** The longest break. Default: 60,000 ms, or `initial` if that is more. */
  max?: number;
}

/** The most that jitter takes off a break. Under a half, so that each doubling gives a longer one. */
const JITTER = 0.2;

/**
 * A `breakDurationGenerator` that doubles the break after each failed probe, up to `max`. Each break
 * is shortened by up to 20% at random, so that processes which opened together do not probe together.
 */
export function exponentialBackoff(
  options: ExponentialBackoffOptions = {},
): (args: Pick<BreakArguments, 'halfOpenAttempts'>) => number {
  checkOptions(options, { initial: DURATION, max: DURATION });
  const initial = options.initial ?? Math.min(5000, options.max ?? Infinity);
  const max = options.max ?? Math.max(initial, 60_000);
  check('max', max, numberFrom(initial, MAX_DURATION));
  return ({ halfOpenAttempts }) =>
    Math.min(initial * 2 ** halfOpenAttempts, max) * (1 - JITTER * Math.random());
}
