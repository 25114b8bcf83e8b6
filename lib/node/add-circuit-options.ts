import { overlay } from '../options/settings';
import type { SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { OBJECT, problemsWith, rejectProblems } from '../support/rules';

/**
 * Sets options for every circuit of `defaultRegistry`, on top of those from the config, which
 * `configure()` would replace. Call it in a server plugin, for options that are not plain data.
 *
 * @throws CircuitOptionsError with every problem of `options`.
 */
export function addCircuitOptions(options: SharedCircuitOptions): void {
  rejectProblems(problemsWith('options', options, OBJECT));
  defaultRegistry.configure(overlay(defaultRegistry.host.options, options));
}
