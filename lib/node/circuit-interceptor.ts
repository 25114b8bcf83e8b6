import { httpOrigin } from '../http/request-parts';
import { defaultRegistry, REGISTRY } from '../registry/circuit-breaker-registry';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { checkOptions, FUNCTION, type Rules } from '../support/rules';
import { Guard, type Ignore } from './guard';
import { observeHandler, type Handler } from './observe-handler';
import { WireCall } from './wire-call';

/** What `circuitInterceptor()` takes. */
export interface InterceptorOptions {
  /** Where the circuits live. Default: `defaultRegistry`. */
  registry?: CircuitBreakerRegistry;
  /** Returns `true` for a request that is to be neither counted nor refused. */
  ignore?: Ignore;
  /** The origin of a `Client` or a `Pool`, which undici before version 8 does not tell an interceptor. */
  origin?: string;
}

const RULES: Rules = {
  registry: REGISTRY,
  ignore: FUNCTION,
  origin: [(value) => typeof value === 'string' && !!httpOrigin(value), 'an http or https URL'],
};

/** On a request's options, for the interceptors that it has yet to pass. */
const MARK = Symbol.for('ofetch-breaker.counted');
const COUNTED = { [MARK]: true };
const NO_ORIGIN = 'A request needs an origin: give circuitInterceptor() that of its Client or Pool';

type DispatchOptions = { origin?: string | URL; path: string; method: string } & Deadlines;
type Deadlines = { signal?: unknown; headersTimeout?: number };

export type Dispatch = (options: DispatchOptions, handler: Handler) => boolean;

/**
 * Guards an undici dispatcher of your own: `new Agent().compose(circuitInterceptor())`.
 *
 * @throws CircuitOptionsError with every problem of `options`.
 */
export function circuitInterceptor(
  options: InterceptorOptions = {},
): <Next extends (options: never, handler: never) => boolean>(dispatch: Next) => Next {
  checkOptions(options, RULES);
  const guard = new Guard(options.registry ?? defaultRegistry, options.ignore);
  return (dispatch) => guardDispatch(guard, dispatch as never, options.origin) as never;
}

export function guardDispatch(guard: Guard, dispatch: Dispatch, ownOrigin?: string): Dispatch {
  return (options, handler) => {
    const { origin = ownOrigin, path, method, headersTimeout } = options;
    if (!origin) throw new TypeError(NO_ORIGIN);
    const request = String(origin).replace(/\/$/, '') + path;
    const signal = options.signal instanceof AbortSignal ? options.signal : undefined;
    const name = MARK in options || signal?.aborted ? undefined : guard.circuitOf(request, method);
    if (!name) return dispatch(options, handler);

    const call = new WireCall();
    let hasRoom = true;
    const passed = Object.assign({}, options, COUNTED);
    const send = (): unknown => (hasRoom = dispatch(passed, observeHandler(handler, call)));
    const stop = (error: unknown): unknown =>
      handler.onError ? handler.onError(error) : handler.onResponseError?.(null, error);
    const context = { name, signal, data: { request, options } };
    void call.start(guard.admit(context, headersTimeout || undefined), send, stop);
    return hasRoom;
  };
}
