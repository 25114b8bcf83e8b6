import { configure } from '../http/client-config';
import { fetchNatively } from '../http/http-call';
import type { Transport } from '../http/http-types';
import { passesOnAtOnce } from '../http/native-fetch';
import { hrefOf, methodOf } from '../http/request-parts';
import { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import type { SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { attempt } from '../support/reject-later';
import { either, FUNCTION, having, OBJECT, oneOf, problemsIn } from '../support/rules';
import { rejectProblems } from '../support/rules';
import { guardClientRequests } from './client-requests';
import { optionsInEnvironment } from './environment';
import { GlobalDispatcher } from './global-dispatcher';
import { Guard, type Ignore } from './guard';
import { Installation } from './installation';
import type { LineWriter } from './outage-log';
import { readOptions } from './server-options';

/** What `protectProcess()` takes. */
export interface ProcessOptions {
  /** How the circuits of `defaultRegistry` decide. The environment goes over it. */
  circuit?: SharedCircuitOptions;
  /** Returns `true` for a request that is to be neither counted nor refused. */
  ignore?: Ignore;
  /** Where outages are logged, or `false` for nowhere. Default: standard error. */
  logger?: LineWriter | false;
}

const RULES = {
  circuit: OBJECT,
  ignore: FUNCTION,
  logger: either(having('warn', 'an object with log() and warn()'), oneOf(false)),
};

/** Standard output may be a program's data. */
const warn = (line: string): unknown => process.stderr.write(`${line}\n`);

/**
 * Guards the process's outbound HTTP on `defaultRegistry`: `fetch`, undici, `node:http` and `node:https`.
 * Returns the function that undoes it. A later call takes the place of an earlier one.
 *
 * @throws CircuitOptionsError for bad options or environment variables, having changed nothing.
 */
export function protectProcess(options: ProcessOptions = {}): () => void {
  rejectProblems(problemsIn(options, RULES));
  const { circuit = {}, ignore, logger = { log: warn, warn } } = options;
  new CircuitBreakerRegistry().configure(circuit); // Throws while the earlier guard is still in place.
  const variables = readOptions(optionsInEnvironment(''));

  const installation = new Installation('process');
  if (variables.enabled) {
    installation.useRegistry(circuit, variables.circuit, logger);
    const guard = new Guard(defaultRegistry, ignore);
    const dispatcher = new GlobalDispatcher(guard);
    installation.onRemove(guard.retire.bind(guard));
    installation.onRemove(dispatcher.keepGuarded());
    installation.onRemove(guardClientRequests(guard));
    installation.replace(globalThis, 'fetch', guardedFetch(guard, dispatcher));
  }
  return installation.remove.bind(installation);
}

/**
 * `fetch` is guarded above its dispatcher, which sees neither its signal nor its body, and each redirect apart.
 * No client does it, because to import ofetch is to load Node's undici, ahead of the app's own.
 */
function guardedFetch(guard: Guard, dispatcher: GlobalDispatcher): Transport {
  const replaced = fetch;
  const transport: Transport = (target, init) => dispatcher.bypass(() => replaced(target, init));
  const config = configure({ registry: defaultRegistry, fetch: transport });
  const guarded: Transport = (target, init) =>
    attempt(() => {
      const isGuarded = guard.circuitOf(hrefOf(target), methodOf(target, init));
      return isGuarded ? fetchNatively(config, target, init, config.send) : transport(target, init);
    });
  for (const wrapper of [transport, guarded]) passesOnAtOnce(wrapper, replaced);
  return guarded;
}
