// A set-up's `make()` gives a fresh breaker, as a function `(send, call)` that guards one call.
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
import Opossum from 'opossum';
import { library } from '../library.mjs';
import { toHttp } from './api.mjs';
import { SERVER_ERROR } from './incidents.mjs';

export const OURS = {
  name: 'ours',
  make() {
    const circuit = new library.OriginCircuit();
    return (send) => circuit.execute(send);
  },
};

/** The real client, with no options and no retries, on a stub transport. */
export const OUR_CLIENT = {
  name: 'ours',
  make() {
    const senders = new Map();
    const transport = (_url, { headers }) =>
      senders
        .get(headers.get('x-request-id'))()
        .then(
          () => new Response(null, { status: 204 }),
          (error) => {
            if (error !== SERVER_ERROR) throw error;
            return new Response(null, { status: 500 });
          },
        );
    const client = new library.ResilientFetchClient({ retry: 0, fetch: transport });
    return (send, call) => {
      senders.set(call.requestId, send);
      return client.fetch(...toHttp(call));
    };
  },
};

export const NO_BREAKER = { name: 'no breaker', make: () => (send) => send() };

// cockatiel's rules for opening, and for the length of a break. Times are in seconds.
export const streak = (failures) => ({
  name: `streak ${failures}`,
  make: () => new ConsecutiveBreaker(failures),
});
export const ofLast = (failures, size) => ({
  name: `${failures} of ${size}`,
  make: () => new CountBreaker({ size, threshold: (failures - 0.5) / size }),
});
export const inWindow = (percent, seconds) => ({
  name: `${percent}% in ${seconds} s`,
  make: () => new SamplingBreaker({ duration: 1000 * seconds, threshold: percent / 100 }),
});
export const fixed = (seconds) => ({ name: `break ${seconds} s`, value: 1000 * seconds });
export const backoff = (from, to) => ({
  name: `backoff ${from}–${to} s`,
  value: new ExponentialBackoff({ initialDelay: 1000 * from, maxDelay: 1000 * to }),
});

function cockatielGuard(rule, pause, timeoutMs) {
  const circuit = circuitBreaker(handleAll, { breaker: rule.make(), halfOpenAfter: pause.value });
  if (!timeoutMs) return (send) => circuit.execute(send);
  // Aborting a call that has already returned decides nothing, and is slow.
  const limit = timeout(timeoutMs, { strategy: TimeoutStrategy.Aggressive, abortOnReturn: false });
  return (send) => circuit.execute(() => limit.execute(send));
}

/** One breaker for the whole dependency. */
export const cockatiel = (rule, pause, seconds) => ({
  name: `cockatiel: ${rule.name}, ${pause.name}, ${seconds ? `timeout ${seconds} s` : 'no timeout'}`,
  make: () => cockatielGuard(rule, pause, seconds && 1000 * seconds),
});

/** A breaker for each route, whose timeout is a multiple of that route's true median latency. */
export const cockatielByRoute = (rule, pause, latencies, leastSeconds) => ({
  name: `cockatiel for each route: ${rule.name}, ${pause.name}, timeout ${latencies}× and ${leastSeconds} s`,
  make() {
    const guards = new Map();
    return (send, { route }) => {
      const timeoutMs = Math.max(latencies * route.latency, 1000 * leastSeconds);
      if (!guards.has(route)) guards.set(route, cockatielGuard(rule, pause, timeoutMs));
      return guards.get(route)(send);
    };
  },
});

function opossumWith(name, options) {
  // Latency statistics take most of a replay's time and no part in any decision.
  const quiet = { enableSnapshots: false, rollingPercentilesEnabled: false };
  function make() {
    const breaker = new Opossum((send) => send(), { ...quiet, ...options });
    return (send) => breaker.fire(send);
  }
  return { name: `opossum: ${name}`, make };
}

export const DEFAULT_OPOSSUM = opossumWith('defaults');

/** Times are in seconds. */
export const opossum = (percent, window, pause, seconds) =>
  opossumWith(`${percent}% in ${window} s, break ${pause} s, timeout ${seconds} s`, {
    errorThresholdPercentage: percent,
    rollingCountTimeout: 1000 * window,
    volumeThreshold: 3,
    resetTimeout: 1000 * pause,
    timeout: 1000 * seconds,
  });
