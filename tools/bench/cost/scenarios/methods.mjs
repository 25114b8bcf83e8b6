import { usePolicy } from 'cockatiel';
import { library } from '../../library.mjs';
import { note, SPARE, task } from '../dependency.mjs';
import {
  BREAK,
  cockatielBreaker,
  cockatielTimeout,
  keyed,
  opossumBreaker,
  TIMEOUT,
} from '../peers.mjs';
import { cockatielFallback, tenant } from './functions.mjs';

const { CircuitBreakerRegistry, CircuitBroken } = library;

/** Calls a method that was decorated the way `experimentalDecorators` does it. */
function calling(decorator) {
  class Service {
    find(id) {
      return task(id);
    }
  }
  const descriptor = Object.getOwnPropertyDescriptor(Service.prototype, 'find');
  const decorated = decorator?.(Service.prototype, 'find', descriptor) ?? descriptor;
  Object.defineProperty(Service.prototype, 'find', decorated);
  const service = new Service();
  return (i) => service.find(i);
}

const bare = () => calling();
/** A method behind `@CircuitBroken`, in a registry of its own. */
export const ours = (options, setUp) => () => {
  const registry = new CircuitBreakerRegistry();
  setUp?.(registry);
  return calling(CircuitBroken({ registry, ...options }));
};
const viaPolicy = (make) => () => calling(usePolicy(make()));

/** opossum has no decorator, so this is the one that its user would write. */
const viaOpossum = (options) => () =>
  calling((_prototype, _key, descriptor) => {
    const breaker = opossumBreaker(descriptor.value, options);
    function value(...args) {
      return breaker.call(this, ...args);
    }
    return { ...descriptor, value };
  });

const timed = {
  timedCockatiel: viaPolicy(cockatielTimeout),
  timedOpossum: viaOpossum({ timeout: TIMEOUT }),
};
const plain = { bare, ours: ours(), cockatiel: viaPolicy(cockatielBreaker), opossum: viaOpossum() };
const withFallback = {
  ours: ours({ breakDuration: BREAK, fallback: () => SPARE }),
  cockatiel: viaPolicy(cockatielFallback),
};

/** Methods behind `@CircuitBroken` and cockatiel's `@usePolicy`. */
export const methods = [
  { name: 'decorator, defaults', isHeadline: true, budget: 0.4, ...plain, ...timed },
  {
    name: 'decorator, `timeout`',
    bare,
    ours: ours({ timeout: TIMEOUT }),
    ...timed,
  },
  { name: 'decorator, `fallback` not needed', bare, ...withFallback },
  {
    name: 'decorator, a listener on every call',
    notes: 1,
    bare() {
      const call = calling();
      return (i) => (note(), call(i));
    },
    ours: ours({}, (registry) => registry.on('settled', note)),
    cockatiel: viaPolicy(() => {
      const policy = cockatielBreaker();
      policy.onSuccess(note);
      return policy;
    }),
  },
  {
    name: 'decorator, `name` function, 10,000 tenants',
    circuits: 10_000,
    bare,
    ours: ours({ name: tenant }),
    cockatiel() {
      const breakerFor = keyed(cockatielBreaker);
      const call = calling();
      return (i) => breakerFor(tenant(i)).execute(() => call(i));
    },
  },
  {
    name: 'decorator, every call fails',
    outcome: 'failed',
    bare,
    ours: ours({ threshold: 1e9 }),
    cockatiel: viaPolicy(() => cockatielBreaker({ threshold: 1e9 })),
  },
  { name: 'decorator, 10,000 in flight', inFlight: 10_000, ...plain },
  {
    name: 'decorator, refused',
    outcome: 'refused',
    ours: ours({ breakDuration: BREAK }),
    cockatiel: plain.cockatiel,
  },
  { name: 'decorator, refused, `fallback`', outcome: 'spared', ...withFallback },
];
