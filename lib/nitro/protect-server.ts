import { optionsInEnvironment } from './environment';
import { Installation } from './installation';
import type { NitroApp, RuntimeConfig } from './nitro-types';
import { readOptions, type ServerOptions } from './server-options';

/** On the global object, since a reload brings a new copy of this file but keeps the global `fetch`. */
const KEY = Symbol.for('ofetch-breaker.nitro');

const shared = globalThis as { [KEY]?: Installation };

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
  const variables = optionsInEnvironment(config);
  const { enabled, circuit } = readOptions(options, config.circuitBreaker, ...variables);
  shared[KEY]?.remove();
  shared[KEY] = enabled ? new Installation(nitroApp, circuit, config.app?.baseURL) : undefined;
}
