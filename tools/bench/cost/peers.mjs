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

/** An opossum breaker at its fastest: without the timeout and statistics that we do not keep. */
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
