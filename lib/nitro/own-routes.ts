// A route that is refused answers 503, which its caller in the same server would retry, and then
// throw as an error of its own. So the refusal itself goes back to that caller.
import type { H3Event } from 'h3';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { NitroApp } from './nitro-types';

/** Nitro hands a call's `context` to the route that it reaches, as the request's `__unenv__`. */
interface CallContext {
  onCircuitRefusal?: (refusal: BrokenCircuitError) => void;
}

type LocalInit = RequestInit & { context?: CallContext; ignoreResponseError?: boolean };

/** Tells the caller of `event` of its refusal, if that caller is this server. */
export function passToCaller(refusal: BrokenCircuitError, event: H3Event): void {
  const { __unenv__: context } = event.node.req as unknown as { __unenv__?: CallContext };
  context?.onCircuitRefusal?.(refusal);
}

/** Nitro's call of one of the app's routes, which now rejects with a refusal that ended the route. */
export async function callOwnRoute(
  app: NitroApp,
  path: string,
  init?: LocalInit,
): Promise<Response> {
  let refusal: BrokenCircuitError | undefined;
  const context: CallContext = { ...init?.context, onCircuitRefusal: (given) => (refusal = given) };
  const response = await app.localFetch(path, { ...init, context } as LocalInit);
  // The app's error handler may have chosen another answer.
  if (refusal && response.status === 503 && !init?.ignoreResponseError) throw refusal;
  return response;
}
