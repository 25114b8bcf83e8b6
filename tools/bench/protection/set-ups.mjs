import {
  circuitBreaker,
  ConsecutiveBreaker,
  CountBreaker,
  ExponentialBackoff,
  handleAll,
  SamplingBreaker,
} from 'cockatiel';
import { OriginCircuit } from 'ofetch-breaker';
import Opossum from 'opossum';

const ours = (options) => () => {
  const circuit = new OriginCircuit(options);
  return (send) => circuit.execute(send);
};

const cockatiel = (breaker, halfOpenAfter) => () => {
  const policy = circuitBreaker(handleAll, { breaker: breaker(), halfOpenAfter });
  return (send) => policy.execute(send);
};
const streak = () => new ConsecutiveBreaker(5);
const sampling = () => new SamplingBreaker({ threshold: 0.2, duration: 30_000 });
const count = () => new CountBreaker({ threshold: 0.2, size: 100 });

const opossum = (options) => () => {
  // Latency statistics take most of a replay's time and no part in any decision.
  const quiet = { enableSnapshots: false, rollingPercentilesEnabled: false };
  const breaker = new Opossum((send) => send(), { ...quiet, ...options });
  return (send) => breaker.fire(send);
};

/** A set-up's `make()` gives a fresh breaker, as a function that guards one call. */
export const DEFAULTS = { name: 'ours, defaults', make: ours() };

export const SLOW_CALLS = {
  name: 'ours, `slowCallDuration: 1000`',
  make: ours({ slowCallDuration: 1000 }),
};

export const NO_BREAKER = { name: 'no breaker', make: () => (send) => send() };

/** cockatiel has no defaults, so its set-ups are those of its README. */
export const PEERS = [
  { name: 'opossum, defaults', make: opossum() },
  { name: 'opossum, 5 s break', make: opossum({ resetTimeout: 5000 }) },
  { name: 'cockatiel streak, 10 s break', make: cockatiel(streak, 10_000) },
  { name: 'cockatiel streak, 5 s break', make: cockatiel(streak, 5000) },
  { name: 'cockatiel sampling, 10 s break', make: cockatiel(sampling, 10_000) },
  { name: 'cockatiel sampling, 5 s break', make: cockatiel(sampling, 5000) },
  { name: 'cockatiel streak, backoff', make: cockatiel(streak, new ExponentialBackoff()) },
  { name: 'cockatiel count, 10 s break', make: cockatiel(count, 10_000) },
  {
    name: "Polly's defaults",
    make: ours({ failureRatio: 0.1, minimumThroughput: 100, samplingDuration: 30_000 }),
  },
];
