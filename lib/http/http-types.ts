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
import type { CallTraits } from '../parts/trait-source';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';

/** The standard `fetch` signature. */
export type Transport = typeof globalThis.fetch;

/** What a client takes as `circuit`. */
export interface HttpCircuitOptions extends LayerOptions {
  /** One circuit for all requests, or a function that names one for each. Default: the URL's origin. */
  name?: string | ((url: URL, request: NamedRequest) => string);
}

/** What a `name` function is told of a request, besides its URL. */
export interface NamedRequest {
  /** In upper case. */
  method: string;
  /** The headers that will be sent. */
  headers: Headers;
  /** The `body` option as it was given, before ofetch makes JSON of it. No stream is read for it. */
  body: FetchOptions['body'];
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
  /** What sets this client's calls apart that a request does not show, such as `{ shard: 3 }`. It is not sent. */
  traits?: CallTraits;
  /** Where the circuits live. Default: a registry of the client's own; for `create()`, the parent's. */
  registry?: CircuitBreakerRegistry;
  /** What sends the requests. Default: `globalThis.fetch`, looked up at each call. */
  fetch?: Transport;
  /** A body that is being read and sends nothing for this many milliseconds ends in a `TimeoutError`. Default: none. */
  idleTimeout?: number;
  /** How `native` reports a refusal: as a `BrokenCircuitError`, or as a 503 that tells SDKs whether to retry. Default: `'throw'`. */
  refusal?: 'throw' | 'response';
}

/** What `raw()` takes: any of ofetch's options, and these. */
export interface RawCallOptions<R extends ResponseType = ResponseType> extends FetchOptions<R> {
  /** Options for this call alone, or `false` to bypass the circuit. */
  circuit?: CallCircuitOptions | false;
  /** These go over the client's `traits`, key by key. */
  traits?: CallTraits;
  /** In place of the client's `idleTimeout`; 0 switches that off. */
  idleTimeout?: number;
}

/** What `fetch()` takes: all that `raw()` does, and `fallback`. */
export interface CallOptions<
  R extends ResponseType = ResponseType,
  Fallback = unknown,
> extends RawCallOptions<R> {
  /** Gives the result of a call that ended in a failure or a refusal. A 404 is neither. */
  fallback?: (error: unknown) => Fallback | PromiseLike<Fallback>;
}

/** The type that ofetch gives a body when none is named. */
type UntypedBody = NonNullable<FetchContext['response']>['_data'];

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
