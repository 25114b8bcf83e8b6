import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { configure, type ClientConfig } from './client-config';
import { fetchCall } from './fetch-call';
import type { ClientOptions, FetchBody, FetchRaw, ResilientFetch, Transport } from './http-types';
import { nativeCall } from './native-call';

/** ofetch with a circuit for each origin. `fetch`, `raw` and `native` are safe to destructure. */
export class ResilientFetchClient {
  /** As `ofetch()`: resolves to the parsed body. */
  readonly fetch: FetchBody;
  /** As `ofetch.raw()`: resolves to the response, with the parsed body in `_data`. */
  readonly raw: FetchRaw;
  /** The standard `fetch`, for SDKs that take one. Of the client's options, `circuit` and `timeout` apply. */
  readonly native: Transport;
  readonly #config: ClientConfig;
  #function: ResilientFetch | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: ClientOptions);
  /** @internal */
  constructor(options: ClientOptions | undefined, parent: ClientConfig);
  constructor(options: ClientOptions = {}, parent?: ClientConfig) {
    const config = (this.#config = configure(options, parent));
    this.fetch = fetchCall.bind(undefined, config, false) as FetchBody;
    this.raw = fetchCall.bind(undefined, config, true) as FetchRaw;
    this.native = nativeCall.bind(undefined, config);
  }

  /** Where this client's circuits live. */
  get registry(): CircuitBreakerRegistry {
    return this.#config.registry;
  }

  /** This client as a function, assignable to ofetch's `$Fetch`. */
  get $fetch(): ResilientFetch {
    const { fetch, raw, native, registry } = this;
    return (this.#function ??= Object.assign(fetch.bind(undefined), {
      raw,
      native,
      registry,
      create: (options, globals) => {
        const parent = globals ? this.create({ fetch: globals.fetch, ...globals.defaults }) : this;
        return parent.create(options).$fetch;
      },
    } satisfies Omit<ResilientFetch, never>));
  }

  /** A client with these options over a copy of this one's, on the same registry. */
  create(options?: ClientOptions): ResilientFetchClient {
    return new ResilientFetchClient(options, this.#config);
  }
}
