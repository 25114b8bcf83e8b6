// A route that is refused answers 503, which its caller in the same server would retry, and then
// throw as an error of its own. So the refusal itself goes back to that caller.
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { NitroApp } from './nitro-types';

/** Nitro 2 hands a call's `context` to the route that it reaches, as the request's `__unenv__`. */
export type CallContext = { onCircuitRefusal?: (refusal: BrokenCircuitError) => void };

export type LocalInit = RequestInit & { context?: CallContext; ignoreResponseError?: boolean };
type Answer = Promise<Response>;
type LocalFetch = (path: string, init: LocalInit) => Answer;

/** Nitro 3 hands the route's own response to the caller. */
export const refusalsBehind = new WeakMap<object, BrokenCircuitError>();

/** A call of one of the app's routes, which rejects with a refusal that ended the route. */
export async function callOwnRoute(send: LocalFetch, path: string, init?: LocalInit): Answer {
  let refusal: BrokenCircuitError | undefined;
  const context: CallContext = { ...init?.context, onCircuitRefusal: (given) => (refusal = given) };
  const response = await send(path, { ...init, context });
  refusal ??= refusalsBehind.get(response);
  // The app's error handler may have chosen another answer.
  if (refusal && response.status === 503 && !init?.ignoreResponseError) throw refusal;
  return response;
}

/** How the app answers a path in this process. */
export function localFetchOf(app: NitroApp): LocalFetch {
  if ('h3App' in app) return (path, init) => app.localFetch(path, init);
  return async (path, { context, ...init }) => {
    const url = new URL(`http://localhost${path}`);
    url.host = new Headers(init.headers).get('host') ?? url.host;
    const request = new Request(url, { duplex: 'half', ...init } as RequestInit);
    // Nuxt keeps there how far it is with the request that makes this call.
    return app.fetch(Object.assign(request, { context: { ...context, nuxt: undefined } }));
  };
}
