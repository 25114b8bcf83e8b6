import type { FetchOptions } from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { rejection, rejectLater } from '../support/reject-later';
import { Attempt, type Sender } from './attempt';
import { bypass } from './bypass';
import { kindOf } from './call-kind';
import { circuitName, httpOrigin } from './circuit-name';
import { configure, splitOptions, type ClientConfig } from './client-config';
import { Exchange } from './exchange';
import { HttpCall } from './http-call';
import type { CallOptions, ClientOptions, FetchBody, FetchRaw } from './http-types';
import type { ResilientFetch, Transport } from './http-types';
import { handOver, NativeFetch } from './native-fetch';
import { runHooks } from './ofetch-options';
import { refusalResponse } from './refusal-response';
import type { Target } from './request-parts';
import { isErrorResponse, retriesLeft, retryOptions, retryWait } from './retry-plan';

/** ofetch with a circuit for each origin. `fetch`, `raw` and `native` are safe to destructure. */
export class ResilientFetchClient {
  /** As `ofetch()`: resolves to the parsed body. */
  readonly fetch = this.#request.bind(this, 'fetch') as FetchBody;
  /** As `ofetch.raw()`: resolves to the response, with the parsed body in `_data`. */
  readonly raw = this.#request.bind(this, 'raw') as FetchRaw;
  readonly #config: ClientConfig;
  readonly #sender: Sender;
  #native: NativeFetch | undefined;
  #function: ResilientFetch | undefined;

  /** @throws CircuitOptionsError with every problem of `options`. */
  constructor(options?: ClientOptions);
  /** @internal */
  constructor(options: ClientOptions | undefined, parent: ClientConfig);
  constructor(options: ClientOptions = {}, parent?: ClientConfig) {
    const { defaults, registry, transport: own } = (this.#config = configure(options, parent));
    this.#sender = {
      defaults,
      transport: (target, init) => {
        const transport = own ?? globalThis.fetch;
        return handOver({ target, transport, registry }, init, transport);
      },
      send: this.#send.bind(this),
    };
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
    return new NativeFetch(this.#config.transport, this.registry, this.#requestNatively.bind(this));
  }

  /** A call of `fetch` or `raw`: its attempts, their hooks, its one outcome and its fallback. */
  async #request(method: 'fetch' | 'raw', request: Target, given?: CallOptions): Promise<unknown> {
    const { settings, options } = splitOptions(this.#config, given, method);
    const call = new HttpCall(settings);
    let attempt = new Attempt(this.#sender, call, request, options);
    try {
      for (;;) {
        await attempt.run();
        if (attempt.isWithheld) break;
        attempt.conclude();

        const { context } = attempt;
        if (context.response) {
          if (context.options.onResponse) await runHooks(context, 'onResponse');
          if (!isErrorResponse(context)) {
            call.finish(true);
            return method === 'raw' ? context.response : context.response._data;
          }
        }
        const hook = context.response ? 'onResponseError' : 'onRequestError';
        if (context.options[hook]) await runHooks(context, hook);

        const retries = retriesLeft(context);
        if (!(retries > 0) || !call.planRetry(context)) break;
        await retryWait(context);
        const next = retryOptions(context, retries, options, this.#config.defaults);
        attempt = new Attempt(this.#sender, call, context.request, next);
      }
    } catch (error) {
      attempt.abandon(error);
    }
    return call.fail(attempt.error);
  }

  /** A call of `native`. One that `isCounted` has been admitted by a client of this registry. */
  #requestNatively(
    request: Target,
    init: RequestInit | undefined,
    transport: Transport,
    isCounted: boolean,
  ): Promise<Response> {
    const config = this.#config;
    const call = new HttpCall(config);
    try {
      const exchange = new Exchange(transport, request, init, config.defaults.timeout);
      const sending = isCounted ? exchange.send() : this.#send(call, exchange, init?.body);
      return sending.then(
        (response) => {
          call.limitIdleTime(response);
          call.answered({ type: 'result', result: response }, exchange.stream(response));
          call.finish(true);
          return response;
        },
        (error: unknown) => {
          call.failed(exchange, error);
          call.finish();
          const isResponse = config.refusal === 'response' && error instanceof BrokenCircuitError;
          return isResponse ? refusalResponse(error) : rejection(error);
        },
      );
    } catch (error) {
      return rejectLater(error);
    }
  }

  /** Sends one attempt through the circuit of its request. `body` is the caller's, for a `name` function. */
  #send(call: HttpCall, exchange: Exchange, body: FetchOptions['body']): Promise<Response> {
    const { request, options, signal, timeout } = exchange;
    if (signal?.aborted) return rejectLater(signal.reason);
    const { settings } = call;
    const name = circuitName(settings, request, options, body);
    if (name === undefined) {
      call.turnTo(undefined);
      return exchange.send();
    }
    const context = { name, signal, data: { request, options } };
    if (name === call.circuit) {
      call.retry(context);
      return exchange.send();
    }
    call.turnTo(context);
    const { registry } = this.#config;
    const circuit = settings.isBypassed ? bypass(name, registry) : registry.obtain(name, false);
    const admission = circuit.admit(context, settings.layer, { signal, timeout, kindOf });
    return call.send(admission, exchange);
  }

  /** Puts the client's circuit in the registry before any call, where its name is known by now. */
  #registerCircuit(): void {
    const { registry, layer, defaults } = this.#config;
    const name = this.#config.name ?? (defaults.baseURL && httpOrigin(defaults.baseURL));
    if (!name || typeof name !== 'string') return;
    const { stateProvider } = layer.options;
    stateProvider?.serve(registry, name);
    registry.obtain(name, stateProvider !== undefined).expect(layer);
  }
}
