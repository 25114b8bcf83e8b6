import type {
  CreateFetchOptions,
  FetchContext,
  FetchOptions,
  FetchRequest,
  FetchResponse,
  MappedResponseType,
  ResponseType,
} from 'ofetch';
import type { LayerOptions } from '../options/circuit-options';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** The standard `fetch` signature. */
export type Transport = typeof globalThis.fetch;

/** What a client takes as `circuit`. */
export interface HttpCircuitOptions extends LayerOptions {
  /** One circuit for all requests, or a function that names one for each. Default: the URL's origin. */
  name?: string | ((url: URL, request: { method: string; headers: Headers }) => string);
}

/** What a single call takes as `circuit`: not what belongs to the circuit as a whole. */
export type CallCircuitOptions = Omit<
  HttpCircuitOptions,
  'samplingDuration' | 'samplingSize' | 'manualControl' | 'stateProvider' | 'clock'
>;

/** What `new ResilientFetchClient()` and `create()` take: any of ofetch's options, and these. */
export interface ClientOptions extends FetchOptions {
  /** How this client's circuits decide. */
  circuit?: HttpCircuitOptions;
  /** Where the circuits live. Default: a registry of the client's own; for `create()`, the parent's. */
  registry?: CircuitBreakerRegistry;
  /** What sends the requests. Default: `globalThis.fetch`, looked up at each call. */
  fetch?: Transport;
}

/** What `raw()` takes: any of ofetch's options, and `circuit`. */
export interface RawCallOptions<R extends ResponseType = ResponseType> extends FetchOptions<R> {
  /** Options for this call alone, or `false` to bypass the circuit. */
  circuit?: CallCircuitOptions | false;
}

/** What `fetch()` takes: any of ofetch's options, `circuit` and `fallback`. */
export interface CallOptions<
  R extends ResponseType = ResponseType,
  Fallback = unknown,
> extends RawCallOptions<R> {
  /** Gives the result of a call that ended in a failure or a refusal. A 404 is neither. */
  fallback?: (error: unknown) => Fallback | PromiseLike<Fallback>;
}

/** The type that ofetch gives a body when none is named. */
export type UntypedBody = NonNullable<FetchContext['response']>['_data'];

/** As `ofetch()`: resolves to the parsed body. */
export type FetchBody = <T = UntypedBody, R extends ResponseType = 'json'>(
  request: FetchRequest | URL,
  options?: CallOptions<R, NoInfer<MappedResponseType<R, T>>>,
) => Promise<MappedResponseType<R, T>>;

/** As `ofetch.raw()`: resolves to the response, with the parsed body in `_data`. */
export type FetchRaw = <T = UntypedBody, R extends ResponseType = 'json'>(
  request: FetchRequest | URL,
  options?: RawCallOptions<R>,
) => Promise<FetchResponse<MappedResponseType<R, T>>>;

/** A client as a function. It can stand wherever ofetch's `$Fetch` is expected. */
export interface ResilientFetch extends FetchBody {
  /** As `ofetch.raw()`: resolves to the response, with the parsed body in `_data`. */
  raw: FetchRaw;
  /** The standard `fetch` behind the circuit, for SDKs that take one. */
  native: Transport;
  /** A function with more defaults, on the same registry. Of `globals`, `fetch` and `defaults` apply. */
  create: (options?: ClientOptions, globals?: CreateFetchOptions) => ResilientFetch;
  /** Where the circuits live. */
  registry: CircuitBreakerRegistry;
}
