import { usePolicy } from 'cockatiel';
import { CircuitBreakerRegistry, CircuitBroken } from 'ofetch-breaker';
import { note, SPARE, task } from '../dependency.mjs';
import { BREAK, cockatielBreaker, keyed, TIMEOUT } from '../peers.mjs';
import { cockatielFallback, cockatielTimeout, tenant } from './functions.mjs';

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
const ours = (options, setUp) => () => {
  const registry = new CircuitBreakerRegistry();
  setUp?.(registry);
  return calling(CircuitBroken({ registry, ...options }));
};
const viaPolicy = (make) => () => calling(usePolicy(make()));

const plain = { bare, ours: ours(), cockatiel: viaPolicy(cockatielBreaker) };
const withFallback = {
  ours: ours({ breakDuration: BREAK, fallback: () => SPARE }),
  cockatiel: viaPolicy(cockatielFallback),
};

/** Methods behind `@CircuitBroken` and cockatiel's `@usePolicy`. opossum has no decorator. */
export const methods = [
  { name: 'decorator, defaults', isHeadline: true, ...plain },
  {
    name: 'decorator, `timeout`',
    bare,
    ours: ours({ timeout: TIMEOUT }),
    cockatiel: viaPolicy(cockatielTimeout),
  },
  { name: 'decorator, `fallback` not needed', bare, ...withFallback },
  { name: 'decorator, `slowCallDuration`', bare, ours: ours({ slowCallDuration: 10_000 }) },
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
