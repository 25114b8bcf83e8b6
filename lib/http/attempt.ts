import {
  createFetch,
  createFetchError,
  type FetchContext,
  type FetchOptions,
  type FetchResponse,
  type ResolvedFetchOptions,
} from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CallGuard } from './call-guard';
import type { ClientConfig } from './client-config';
import { Exchange } from './exchange';
import type { Transport } from './http-types';
import type { Target } from './request-parts';
import { surroundHooks } from './surround-hooks';

/** ofetch's own deadline ends at the headers, and is off beside a `signal`. This leaves it toothless. */
const InertController = class {
  abort(): void {
    // `Exchange` keeps the deadline.
  }
} as typeof AbortController;

/** Stands in for the response to a request that was not sent. ofetch finds nothing to do with it. */
const NOT_SENT = { status: 0 } as Response;

/**
 * One pass through ofetch, and so at most one request. It asks the guard inside the `fetch` that
 * ofetch is given, where the URL is final, and takes over where ofetch would decide on a retry.
 */
export class Attempt {
  /** Set if the request was not sent: `false` for a retry that was turned back, or what to throw. */
  withheld: false | { error: unknown } | undefined;
  /** Set if the attempt failed in a way that ofetch might retry. */
  failed: FetchContext | undefined;
  readonly #config: ClientConfig;
  readonly #guard: CallGuard;
  #exchange: Exchange | undefined;
  /** The response, from its headers until the guard has been told of it. */
  #unread: FetchResponse<unknown> | undefined;
  #parseThrew = false;

  constructor(config: ClientConfig, guard: CallGuard) {
    this.#config = config;
    this.#guard = guard;
  }

  /** Follow it with `bodyRead` or `threw`. */
  run(request: Target, options: FetchOptions | undefined): Promise<FetchResponse<unknown>> {
    const send = (target: Target, init: ResolvedFetchOptions): unknown => this.#send(target, init);
    return createFetch({
      fetch: send as Transport,
      defaults: this.#config.defaults,
      AbortController: InertController,
    }).raw(request as Request | string, options);
  }

  /** The origin's part is over: what users' hooks do from here on is not held against it. */
  bodyRead(): void {
    const response = this.#unread;
    if (!response) return;
    this.#unread = undefined;
    this.#exchange?.finish(response, true);
    this.#guard.noteResponse(response);
  }

  /** An error between the headers and the hooks is a body cut short, unless it is the caller's doing. */
  threw(error: unknown): void {
    if (!this.#unread || !this.#exchange) return;
    if (this.#parseThrew || !(this.#unread.bodyUsed || this.#exchange.isAborted)) {
      this.bodyRead();
    } else {
      this.#exchange.end();
      this.#guard.noteError(this.#exchange.timedOut ?? error);
    }
  }

  #send(request: Target, init: ResolvedFetchOptions): Response | Promise<Response> {
    const exchange = new Exchange(request, init);
    try {
      const leave = this.#guard.enter(request, init, exchange.signal);
      if (leave !== true) return this.#withhold(init, leave && { error: leave });
    } catch (error) {
      return this.#withhold(init, { error });
    }

    this.#exchange = exchange;
    return exchange.send(this.#config.transport, init.timeout).then(
      (response) => {
        this.#unread = response;
        this.#watchResponse(response, init);
        return response;
      },
      (error: unknown) => {
        this.#guard.noteError(exchange.fail(error));
        // The transport is another client's `native`, whose circuit refused.
        if (error instanceof BrokenCircuitError) return this.#withhold(init, { error });
        this.#takeOverAfter('onRequestError', init);
        throw error;
      },
    );
  }

  #withhold(init: ResolvedFetchOptions, reason: Attempt['withheld']): Response {
    this.withheld = reason;
    init.onResponse &&= undefined;
    return NOT_SENT;
  }

  /** A healthy response with no hooks needs no watching: `bodyRead` follows it at once. */
  #watchResponse(response: Response, init: ResolvedFetchOptions): void {
    const { parseResponse } = init;
    if (parseResponse) {
      init.parseResponse = (text) => {
        init.parseResponse = parseResponse;
        this.#parseThrew = true;
        const data: unknown = parseResponse(text);
        this.#parseThrew = false;
        return data;
      };
    }
    if (!init.onResponse && !parseResponse && response.status < 400) return;
    const before = (): void => {
      if (parseResponse) init.parseResponse = parseResponse;
      this.bodyRead();
    };
    surroundHooks(init, 'onResponse', before, ({ options, response: { status } = response }) => {
      if (!options.ignoreResponseError && status >= 400 && status < 600) {
        this.#takeOverAfter('onResponseError', options);
      }
    });
  }

  /** Leaves ofetch, after the user's error hooks, with the error that it would give. */
  #takeOverAfter(hook: 'onRequestError' | 'onResponseError', options: FetchOptions): void {
    surroundHooks(options, hook, undefined, (context) => {
      this.failed = context;
      throw createFetchError(context);
    });
  }
}
