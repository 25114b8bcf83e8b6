import { field } from '../errors/find-cause';
import { httpOrigin } from '../http/circuit-name';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { defaultRegistry } from '../registry/default-registry';
import { FUNCTION, having, problemsIn, rejectProblems, type Rules } from '../support/rules';
import { Guard, type Ignore } from './guard';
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
  registry: having('obtain', 'a CircuitBreakerRegistry'),
  ignore: FUNCTION,
  origin: [(value) => typeof value === 'string' && !!httpOrigin(value), 'an http or https URL'],
};

/** On a request's options, for the interceptors that it has yet to pass. */
const COUNTED = Symbol.for('ofetch-breaker.counted');

interface DispatchOptions {
  origin?: string | URL;
  path: string;
  method: string;
  signal?: unknown;
  headersTimeout?: number;
}

type Method = (...args: unknown[]) => unknown;
type Handler = Partial<Record<PropertyKey, Method>>;
export type Dispatch = (options: DispatchOptions, handler: Handler) => boolean;

/**
 * Guards an undici dispatcher of your own: `new Agent().compose(circuitInterceptor())`.
 *
 * @throws CircuitOptionsError with every problem of `options`.
 */
export function circuitInterceptor(
  options: InterceptorOptions = {},
): <Next extends (options: never, handler: never) => boolean>(dispatch: Next) => Next {
  rejectProblems(problemsIn(options, RULES));
  const guard = new Guard(options.registry ?? defaultRegistry, options.ignore);
  return (dispatch) => guardDispatch(guard, dispatch as never, options.origin) as never;
}

export function guardDispatch(guard: Guard, dispatch: Dispatch, ownOrigin?: string): Dispatch {
  return (options, handler) => {
    const { origin = ownOrigin, path, method, headersTimeout } = options;
    if (!origin)
      throw new TypeError(
        'A request needs an origin: give circuitInterceptor() that of its Client or Pool',
      );
    const request = String(origin).replace(/\/$/, '') + path;
    const signal = options.signal instanceof AbortSignal ? options.signal : undefined;
    const name =
      COUNTED in options || signal?.aborted ? undefined : guard.circuitOf(request, method);
    if (!name) return dispatch(options, handler);

    const call = new WireCall();
    let hasRoom = true;
    call.start(
      guard.admit({ name, signal, data: { request, options } }, headersTimeout || undefined),
      () =>
        (hasRoom = dispatch(
          { [COUNTED]: true, ...options } as DispatchOptions,
          observed(handler, call),
        )),
      (error) =>
        handler.onError ? handler.onError(error) : handler.onResponseError?.(null, error),
    );
    return hasRoom;
  };
}

/** A handler that tells `call` first. undici has two sets of methods, and goes by which ones a handler has. */
function observed(handler: Handler, call: WireCall): Handler {
  return new Proxy(handler, {
    get(_, key) {
      const method = handler[key];
      if (typeof method !== 'function') return method;
      return (...args: unknown[]) => {
        OBSERVERS[key]?.(call, args);
        return method.apply(handler, args);
      };
    },
  });
}

type Observer = (call: WireCall, args: unknown[]) => void;

const onHeaders: Observer = (call, [status, headers]) => {
  if ((status as number) >= 200) call.answered(status as number, headers as string[]);
};

const onUpgrade: Observer = (call, [status, headers]) => {
  call.answered(status as number, headers as string[]);
  call.completed();
};

const onComplete: Observer = (call) => {
  call.completed();
};

const OBSERVERS: Partial<Record<PropertyKey, Observer>> = {
  onConnect(call, args) {
    const abort = args[0] as Method;
    args[0] = (reason: unknown) => {
      call.aborted(reason);
      return abort(reason);
    };
  },
  onHeaders,
  onUpgrade,
  onComplete,
  onError(call, [error]) {
    call.failed(error);
  },
  onResponseStart(call, args) {
    onHeaders(call, args.slice(1));
  },
  onRequestUpgrade(call, args) {
    onUpgrade(call, args.slice(1));
  },
  onResponseEnd: onComplete,
  onResponseError(call, [controller, error]) {
    if (field(controller, 'aborted')) call.aborted(error);
    else call.failed(error);
  },
};
