import { sharedByBuilds } from '../support/shared-by-builds';
import { CircuitBreakerRegistry } from './circuit-breaker-registry';

/** The registry of the exported `$fetch`, and of `@CircuitBroken()` unless it is given another. */
export const defaultRegistry = sharedByBuilds('registry', () => new CircuitBreakerRegistry());
