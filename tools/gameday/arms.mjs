// An arm's `http(baseURL, timeout)` gives a function that fetches a path, and its
// `guard(Class, timeouts)` puts a class's methods behind it. No arm retries, so a call is one request.
import * as cockatiel from 'cockatiel';
import { ofetch } from 'ofetch';
import { keyed } from '../bench/cost/peers.mjs';
import { library } from '../bench/library.mjs';

const NO_BREAKER = {
  name: 'no breaker',
  http: (baseURL, timeout) => ofetch.create({ baseURL, timeout, retry: 0 }),
  guard: (Class) => Class,
};

const OURS = {
  name: 'ours',
  http: (baseURL, timeout) =>
    new library.ResilientFetchClient({ baseURL, timeout, retry: 0 }).fetch,
  guard: (Class) => library.CircuitBroken()(Class) ?? Class,
};

/** A tuning that scores near the best in `bench:protection`, with timeouts and without. */
function tunedPolicy(timeout = 5000) {
  const circuit = cockatiel.circuitBreaker(cockatiel.handleAll, {
    breaker: new cockatiel.ConsecutiveBreaker(5),
    halfOpenAfter: 2000,
  });
  const limit = cockatiel.timeout(timeout, { strategy: 'aggressive', abortOnReturn: false });
  // `wrap()` would have every call listen to one signal, which Node warns of.
  return { execute: (work) => circuit.execute(() => limit.execute(work)) };
}

/** It has a breaker for each route or method, and is told which methods are slow by nature. */
const COCKATIEL = {
  name: 'cockatiel',
  http(baseURL, timeout) {
    const policyFor = keyed(() => tunedPolicy(timeout));
    return (path) =>
      policyFor(path.split('/')[1]).execute(({ signal }) =>
        ofetch(path, { baseURL, signal, retry: 0 }),
      );
  },
  guard(Class, timeouts) {
    const { prototype } = Class;
    for (const name of Object.getOwnPropertyNames(prototype)) {
      if (name === 'constructor') continue;
      const [method, policy] = [prototype[name], tunedPolicy(timeouts[name])];
      prototype[name] = function (...args) {
        return policy.execute(() => method.apply(this, args));
      };
    }
    return Class;
  },
};

export const ARMS = [NO_BREAKER, OURS, COCKATIEL];
