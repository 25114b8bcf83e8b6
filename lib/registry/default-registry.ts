import { CircuitBreakerRegistry } from './circuit-breaker-registry';

/** On the global object, so that the ESM and CommonJS builds of one major version find the same. */
const KEY = Symbol.for('ofetch-breaker.defaultRegistry.v1');

const shared = globalThis as { [KEY]?: CircuitBreakerRegistry };

/** The registry of the exported `$fetch`, and of `@CircuitBroken()` unless it is given another. */
export const defaultRegistry: CircuitBreakerRegistry = (shared[KEY] ??=
  new CircuitBreakerRegistry());
