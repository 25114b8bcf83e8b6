import {
  circuitBreaker,
  ConsecutiveBreaker,
  CountBreaker,
  ExponentialBackoff,
  handleAll,
  SamplingBreaker,
  timeout,
  TimeoutStrategy,
} from 'cockatiel';
import { OriginCircuit } from 'ofetch-breaker';
import Opossum from 'opossum';

// A set-up's `make()` gives a fresh breaker, as a function that guards one call.

function cockatiel(name, breaker, halfOpenAfter, timeoutMs) {
  // Aborting a call that has already returned decides nothing, and is slow.
  const strategy = { strategy: TimeoutStrategy.Aggressive, abortOnReturn: false };
  function make() {
    const circuit = circuitBreaker(handleAll, { breaker: breaker(), halfOpenAfter });
    if (!timeoutMs) return (send) => circuit.execute(send);
    const limit = timeout(timeoutMs, strategy);
    return (send) => circuit.execute(() => limit.execute(send));
  }
  return { name: `cockatiel: ${name}`, make };
}

function opossum(name, options) {
  // Latency statistics take most of a replay's time and no part in any decision.
  const quiet = { enableSnapshots: false, rollingPercentilesEnabled: false };
  function make() {
    const breaker = new Opossum((send) => send(), { ...quiet, ...options });
    return (send) => breaker.fire(send);
  }
  return { name: `opossum: ${name}`, make };
}

const streak = (failures) => () => new ConsecutiveBreaker(failures);
const ofLast = (size, threshold) => () => new CountBreaker({ size, threshold });
const inWindow = (duration, threshold) => () => new SamplingBreaker({ duration, threshold });

export const OURS = {
  name: 'ours',
  make() {
    const circuit = new OriginCircuit();
    return (send) => circuit.execute(send);
  },
};

export const NO_BREAKER = { name: 'no breaker', make: () => (send) => send() };

/** The fixed breaker that the chart shows. */
export const TUNED_COCKATIEL = cockatiel(
  'streak 5, break 4 s, timeout 10 s',
  streak(5),
  4000,
  10_000,
);

/** As documented, and then the best of some twenty tunings on these very kinds of incident. */
export const PEERS = [
  opossum('defaults'),
  cockatiel('streak 5, break 10 s (its README)', streak(5), 10_000),
  cockatiel('20% in 30 s, break 10 s (its README)', inWindow(30_000, 0.2), 10_000),
  opossum('60% in 5 s, break 4 s, timeout 10 s', {
    errorThresholdPercentage: 60,
    rollingCountTimeout: 5000,
    volumeThreshold: 3,
    resetTimeout: 4000,
  }),
  TUNED_COCKATIEL,
  cockatiel('streak 5, break 4 s, timeout 5 s', streak(5), 4000, 5000),
  cockatiel('streak 5, break 4 s, timeout 25 s', streak(5), 4000, 25_000),
  cockatiel('streak 4, break 5 s, timeout 5 s', streak(4), 5000, 5000),
  cockatiel('5 of 6, break 4 s, timeout 5 s', ofLast(6, 0.8), 4000, 5000),
  cockatiel(
    'streak 5, backoff 2–10 s, timeout 5 s',
    streak(5),
    new ExponentialBackoff({ initialDelay: 2000, maxDelay: 10_000 }),
    5000,
  ),
];
