import { configure } from '../http/client-config';
import { HttpCall } from '../http/http-call';
import type { Transport } from '../http/http-types';
import { passesOnAtOnce } from '../http/native-fetch';
import { hrefOf, methodOf } from '../http/request-parts';
import { SHARED_RULES } from '../options/validate';
import { defaultRegistry, type SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { attempt } from '../support/reject-later';
import { checkOptions, either, FUNCTION, having, OBJECT, oneOf } from '../support/rules';
import { guardClientRequests } from './client-requests';
import { GlobalDispatcher } from './global-dispatcher';
import { Guard, type Ignore } from './guard';
import { added, Installation } from './installation';
import type { LineWriter } from './outage-log';
import { optionsInEnvironment, readOptions } from './server-options';

/** What `protectProcess()` takes. */
export interface ProcessOptions {
  /** How the circuits of `defaultRegistry` decide. The environment goes over it. */
  circuit?: SharedCircuitOptions;
  /** Returns `true` for a request that is to be neither counted nor refused. */
  ignore?: Ignore;
  /** Where outages are logged, or `false` for nowhere. Default: standard error. */
  logger?: LineWriter | false;
}

const LOGGER = either(having('warn', 'an object with log() and warn()'), oneOf(false));

/** Standard output may be a program's data. */
const warn = (line: string): unknown => process.stderr.write(`${line}\n`);

/**
 * Guards the process's outbound HTTP on `defaultRegistry`: `fetch`, undici, `node:http` and `node:https`.
 * Returns the function that undoes it. A later call takes the place of an earlier one.
 *
 * @throws CircuitOptionsError for bad options or environment variables, having changed nothing.
 */
export function protectProcess(options: ProcessOptions = {}): () => void {
  checkOptions(options, { circuit: OBJECT, ignore: FUNCTION, logger: LOGGER });
  const { circuit = {}, ignore, logger = { log: warn, warn } } = options;
  checkOptions(circuit, SHARED_RULES);
  const variables = readOptions(optionsInEnvironment(''));

  const installation = Installation.replacing('process');
  if (variables.enabled) {
    installation.useRegistry(added(circuit), logger, variables.circuit);
    const guard = new Guard(defaultRegistry, ignore);
    const dispatcher = new GlobalDispatcher(guard);
    installation.onRemove(guard.retire, dispatcher.release, guardClientRequests(guard));
    installation.replace(globalThis, 'fetch', guardedFetch(guard, dispatcher));
  }
  return () => void installation.remove();
}

/**
 * `fetch` is guarded above its dispatcher, which sees neither its signal nor its body, and each redirect apart.
 * No client does it, because to import ofetch is to load Node's undici, ahead of the app's own.
 */
function guardedFetch(guard: Guard, dispatcher: GlobalDispatcher): Transport {
  const replaced = fetch;
  const transport: Transport = (target, init) => dispatcher.bypass(() => replaced(target, init));
  const config = configure({ registry: defaultRegistry, fetch: transport });
  const guarded: Transport = (request, options) =>
    attempt(() =>
      guard.circuitOf(hrefOf(request), methodOf({ request, options }))
        ? new HttpCall(config).runNatively({ request, options }, config.send)
        : transport(request, options),
    );
  for (const wrapper of [transport, guarded]) passesOnAtOnce(wrapper, replaced);
  return guarded;
}
