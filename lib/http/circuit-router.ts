import type { FetchOptions } from 'ofetch';
import { CallerLayer, NO_LAYER } from '../options/caller-layer';
import type { LayerOptions } from '../options/circuit-options';
import { leftOut, rejectProblems, problemsIn } from '../support/rules';
import { overlay } from '../options/settings';
import { CIRCUIT_RULES } from '../options/validate';
import { checkedName } from '../registry/checked-name';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import type { HttpCircuitOptions, RawCallOptions } from './http-types';
import { httpOrigin, isHttp, knownOrigin, resolveUrl } from './origin';
import { asRequest, hrefOf, methodOf, type Init, type Target } from './request-parts';

const FOR_THE_CIRCUIT = leftOut('of a single call: give it to the client');
const CALL_RULES = {
  ...CIRCUIT_RULES,
  samplingDuration: FOR_THE_CIRCUIT,
  samplingSize: FOR_THE_CIRCUIT,
  manualControl: FOR_THE_CIRCUIT,
  stateProvider: FOR_THE_CIRCUIT,
  clock: FOR_THE_CIRCUIT,
};

/** Says which circuit a request goes through, and under which options. */
export class CircuitRouter {
  readonly store: CircuitBreakerRegistry;
  readonly options: HttpCircuitOptions | undefined;
  readonly caller: CallerLayer;
  readonly bypass: boolean;
  readonly #name: HttpCircuitOptions['name'];
  readonly #hasOwnTransport: boolean;

  constructor(
    store: CircuitBreakerRegistry,
    options: HttpCircuitOptions | undefined,
    hasOwnTransport: boolean,
    bypass = false,
    standing?: CallerLayer,
  ) {
    this.store = store;
    this.options = options;
    this.caller = options ? new CallerLayer(options satisfies LayerOptions, standing) : NO_LAYER;
    this.bypass = bypass;
    this.#name = options?.name;
    this.#hasOwnTransport = hasOwnTransport;
  }

  /** The router for a call that passes its own `circuit`. */
  forCall(circuit: NonNullable<RawCallOptions['circuit']>): CircuitRouter {
    if (circuit !== false) rejectProblems(problemsIn(circuit, CALL_RULES));
    const options = circuit ? overlay(this.options, circuit) : { ...this.options, name: undefined };
    return new CircuitRouter(this.store, options, this.#hasOwnTransport, !circuit, this.caller);
  }

  /** The name of a request's circuit, or `undefined` if none guards it. */
  nameOf(target: Target, init: Init): string | undefined {
    const name = this.#name;
    const href = hrefOf(target);
    if (name === undefined) return httpOrigin(href);
    if (typeof name === 'string') {
      // Only a custom `fetch` can make something of a URL that does not resolve.
      return httpOrigin(href) || (this.#hasOwnTransport && !resolveUrl(href)) ? name : undefined;
    }
    const url = resolveUrl(href);
    if (!url || !isHttp(url)) return undefined;
    const given = init?.headers ?? asRequest(target)?.headers;
    const headers = given instanceof Headers ? given : new Headers(given);
    return checkedName(name(url, { method: methodOf(target, init), headers }));
  }

  /** `nameOf` before ofetch has built the request, for the common calls where nothing can change it. */
  foresee(request: Target, call: Init, client: FetchOptions): string | undefined {
    const name = this.#name;
    if (typeof request !== 'string' || typeof name === 'function') return undefined;
    if (client.onRequest || call?.onRequest) return undefined;
    const { baseURL } = call && 'baseURL' in call ? call : client;
    const origin = knownOrigin(
      typeof baseURL === 'string' && request[0] === '/' ? baseURL : request,
    );
    return origin && (name ?? origin);
  }

  /** Puts the client's circuit in the registry before any call, where its name is known by now. */
  register(baseURL: string | undefined): void {
    const name = this.#name ?? (baseURL && httpOrigin(baseURL));
    if (!name || typeof name !== 'string') return;
    const provider = this.options?.stateProvider;
    provider?.serve(this.store, name);
    this.store.obtain(name, provider !== undefined).expect(this.caller);
  }
}
