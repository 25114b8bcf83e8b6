import { VERSION } from '../support/version';
import { CircuitBreakerRegistry } from './circuit-breaker-registry';

/** On the global object, so that both builds find the same. Another version has other insides. */
const KEY = Symbol.for(`ofetch-breaker.defaultRegistry@${VERSION}`);

const shared = globalThis as { [KEY]?: CircuitBreakerRegistry };

/** The registry of the exported `$fetch`, and of `@CircuitBroken()` unless it is given another. */
export const defaultRegistry: CircuitBreakerRegistry = (shared[KEY] ??=
  new CircuitBreakerRegistry());
