import { optionsInEnvironment } from '../node/environment';
import { Installation } from '../node/installation';
import { readOptions, type ServerOptions } from '../node/server-options';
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
export function protectServer(
  nitroApp: NitroApp,
  config: RuntimeConfig,
  options?: ServerOptions,
): void {
  // Nitro reads a variable only for a key that runtime config has, and reads every such key again in each
  // request that asks for the config. So the options get no keys there, and their variables are read here.
  const variables = [config.nitro?.envPrefix ?? '_', 'NITRO_'].map(optionsInEnvironment);
  const { enabled, circuit } = readOptions(options, config.circuitBreaker, ...variables);
  const installation = new Installation('nitro');
  if (!enabled) return;
  installation.useRegistry(circuit, readOptions(...variables).circuit, console);
  guardCalls(installation, nitroApp, config.app?.baseURL);
  answerRefusals(installation, nitroApp);
}
