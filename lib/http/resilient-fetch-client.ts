import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { attempt } from '../support/reject-later';
import { configure, configureCall, type Config } from './client-config';
import { HttpCall } from './http-call';
import type { CallOptions, ClientOptions, FetchBody, FetchRaw, ResilientFetch } from './http-types';
import type { Transport } from './http-types';
import { NativeFetch } from './native-fetch';
import { OfetchCall } from './ofetch-call';
import { httpOrigin, type Target } from './request-parts';

/** ofetch with a circuit for each origin. `fetch`, `raw` and `native` are safe to destructure. */
export class ResilientFetchClient {
  /** As `ofetch()`: resolves to the parsed body. */
  readonly fetch = this.#request.bind(this, false) as FetchBody;
  /** As `ofetch.raw()`: resolves to the response, with the parsed body in `_data`. */
  readonly raw = this.#request.bind(this, true) as FetchRaw;
  readonly #config: Config;
  #native: NativeFetch | undefined;
  #function: ResilientFetch | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: ClientOptions);
  /** @internal */
  constructor(options: ClientOptions | undefined, parent: Config);
  constructor(options: ClientOptions = {}, parent?: Config) {
    this.#config = configure(options, parent);
    this.#registerCircuit();
  }

  /** Where this client's circuits live. */
  get registry(): CircuitBreakerRegistry {
    return this.#config.registry;
  }

  /** The standard `fetch`, for SDKs that take one, or as the global one. It has no hooks and no retries. */
  get native(): Transport {
    if (!this.#native?.isCurrent) this.#native = this.newNative();
    return this.#native.giveOut();
  }

  /** This client as a function, assignable to ofetch's `$Fetch`. */
  get $fetch(): ResilientFetch {
    if (this.#function) return this.#function;
    const create: ResilientFetch['create'] = (options, globals) => {
      const parent = globals ? this.create({ fetch: globals.fetch, ...globals.defaults }) : this;
      return parent.create(options).$fetch;
    };
    const { raw, registry } = this;
    const members = Object.assign(this.fetch.bind(undefined), { raw, create, registry });
    const native = { get: () => this.native, enumerable: true, configurable: true };
    return (this.#function = Object.defineProperty(members, 'native', native) as ResilientFetch);
  }

  /** A client with these options over a copy of this one's, on the same registry. */
  create(options?: ClientOptions): ResilientFetchClient {
    return new ResilientFetchClient(options, this.#config);
  }

  /** @internal */
  newNative(): NativeFetch {
    const config = this.#config;
    const { fetch, registry } = config;
    return new NativeFetch(fetch, registry, (...call) => new HttpCall(config).runNatively(...call));
  }

  #request(isRaw: boolean, request: Target, given?: CallOptions): Promise<unknown> {
    return attempt(() => {
      const [config, options] = configureCall(this.#config, given, isRaw);
      return new OfetchCall(config).run(request, options, isRaw);
    });
  }

  /** Puts the client's circuit in the registry before any call, where its name is known by now. */
  #registerCircuit(): void {
    const { registry, layer, defaults } = this.#config;
    const name = this.#config.name ?? (defaults.baseURL && httpOrigin(defaults.baseURL));
    if (!name || typeof name !== 'string') return;
    const { stateProvider } = layer.options;
    stateProvider?.serve(registry, name);
    registry.obtain(name, stateProvider !== undefined).gate.setup.expect(layer);
  }
}
