import * as cockatiel from 'cockatiel';
import Opossum from 'opossum';

/** Longer than any run, so that a circuit which opens stays open. */
export const BREAK = 3_600_000;

/** Not 1,000: opossum has an interval of that length, and Node sets a timer faster beside one as long. */
export const TIMEOUT = 3000;

/** A cockatiel breaker: on a streak of `threshold` if given, else on a window like our default. */
export function cockatielBreaker({
  threshold,
  duration = 10_000,
  handle = cockatiel.handleAll,
} = {}) {
  return cockatiel.circuitBreaker(handle, {
    halfOpenAfter: BREAK,
    breaker: threshold
      ? new cockatiel.ConsecutiveBreaker(threshold)
      : new cockatiel.SamplingBreaker({ threshold: 0.5, duration }),
  });
}

/** A breaker around cockatiel's timeout, without the abort after each call that we do not make. */
export const cockatielTimeout = (options) =>
  cockatiel.wrap(
    cockatielBreaker(options),
    cockatiel.timeout(TIMEOUT, { strategy: 'aggressive', abortOnReturn: false }),
  );

/** An opossum breaker at its fastest: with no statistics, and no timeout unless `options` has one. */
export function opossumBreaker(action, options) {
  return new Opossum(action, {
    resetTimeout: BREAK,
    timeout: false,
    enableSnapshots: false,
    rollingPercentilesEnabled: false,
    ...options,
  });
}

/** The `Map` of breakers that a peer's user keeps, to have one for each origin or tenant. */
export function keyed(make) {
  const breakers = new Map();
  return (key) => {
    let breaker = breakers.get(key);
    if (!breaker) breakers.set(key, (breaker = make()));
    return breaker;
  };
}
