import { added, Installation } from '../node/installation';
import { optionsInEnvironment, readOptions, type ServerOptions } from '../node/server-options';
import { defaultRegistry, type SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { check, OBJECT } from '../support/rules';
import { answerRefusals } from './answer-refusals';
import { guardCalls } from './guard-calls';
import type { NitroApp, RuntimeConfig } from './nitro-types';

/**
 * The Nitro plugin that the modules install. It guards the server's outbound calls on
 * `defaultRegistry`, answers an uncaught refusal with 503, and logs outages. A later call takes the
 * place of an earlier one. `config.circuitBreaker` goes over `options`, and the environment over both.
 *
 * @throws CircuitOptionsError with every problem of those, having changed nothing.
 */
export function protectServer(app: NitroApp, config: RuntimeConfig, options?: ServerOptions): void {
  // Nitro reads a variable only for a key that runtime config has, and reads every such key again in each
  // request that asks for the config. So the options get no keys there, and their variables are read here.
  const variables = [config.nitro?.envPrefix ?? '_', 'NITRO_'].map(optionsInEnvironment);
  const { enabled, circuit } = readOptions(options, config.circuitBreaker, ...variables);
  const installation = Installation.replacing('nitro');
  if (!enabled) return;
  installation.useRegistry(added(circuit), console, readOptions(...variables).circuit);
  guardCalls(installation, app, config.app?.baseURL);
  answerRefusals(installation, app);
}

/**
 * Sets options for every circuit of `defaultRegistry`, on top of those from the config, which
 * `configure()` would replace. Call it in a server plugin, for options that are not plain data.
 *
 * @throws CircuitOptionsError with every problem of `options`.
 */
export function addCircuitOptions(options: SharedCircuitOptions): void {
  check('options', options, OBJECT);
  defaultRegistry.configure(added(options));
}
