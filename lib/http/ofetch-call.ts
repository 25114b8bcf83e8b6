import { createFetch, createFetchError } from 'ofetch';
import type { FetchContext, FetchOptions, FetchResponse } from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { rejection } from '../support/reject-later';
import { Exchange } from './exchange';
import { HttpCall } from './http-call';
import type { Transport } from './http-types';
import { adoptParts, copyParts, isErrorResponse, newContext, retriesLeft } from './ofetch-rules';
import { retryOptions, retryWait, runHooks } from './ofetch-rules';
import type { GivenBody, Target } from './request-parts';

/** Stands in for a response that never came. ofetch finds nothing to do with it. */
const NO_RESPONSE = { status: 0 } as Response;

/** All that ofetch is given: the options that build a request and read a body, and whose they are. */
type Parts = FetchOptions & { call: OfetchCall };

/**
 * A call of `fetch` or `raw`, with its hooks and retries. ofetch builds each request and reads its response.
 * It is told of no hook, timeout or failure, because the circuit has a say in those.
 */
export class OfetchCall extends HttpCall {
  static readonly #OFETCH = createFetch({
    fetch: ((request: Target, built: Parts) => built.call.#sendBuilt(request, built)) as Transport,
  });

  /** The latest attempt, as hooks see it and on the wire. */
  #attempt!: FetchContext;
  #exchange: Exchange | undefined;
  /** The latest response, from its headers until its body is read. */
  #unread: FetchResponse<unknown> | undefined;
  /** The attempt before this one, whose error ends the call if the circuit turns this one back. */
  #previous!: FetchContext;
  /** What kept an attempt from going out, such as a refusal. No hook hears of it, and no retry follows. */
  #obstacle: { error: unknown } | undefined;
  /** The caller's body, and what ofetch made of it. A retry starts from the latter. */
  #givenBody: GivenBody;
  #sentBody: GivenBody;

  async run(request: Target, given: FetchOptions | undefined, isRaw: boolean): Promise<unknown> {
    const { defaults, fallback } = this.config;
    try {
      for (let context = newContext(request, defaults, given); ;) {
        if (context.options.onRequest) await runHooks(context, 'onRequest');
        this.#attempt = context;
        const parts = { call: this, ignoreResponseError: true };
        await OfetchCall.#OFETCH.raw(context.request, copyParts(context.options, parts));
        if (this.#obstacle) break;
        this.#conclude(context);

        if (context.response) {
          if (context.options.onResponse) await runHooks(context, 'onResponse');
          if (!isErrorResponse(context)) {
            this.finish(true);
            return isRaw ? context.response : context.response._data;
          }
        }
        const hook = context.response ? 'onResponseError' : 'onRequestError';
        if (context.options[hook]) await runHooks(context, hook);

        const retries = retriesLeft(context);
        this.#previous = context;
        if (!(retries > 0 && this.maySend(context, this.#givenBody))) break;
        await retryWait(context);
        const next = { ...retryOptions(context.options, defaults, given), retry: retries - 1 };
        context = newContext(context.request, defaults, next);
      }
    } catch (error) {
      this.#abandon(error);
    } finally {
      this.finish();
    }
    const error = this.#obstacle ? this.#obstacle.error : createFetchError(this.#previous);
    return fallback && this.allowsFallback(error) ? fallback(error) : rejection(error);
  }

  /** What ofetch takes for `fetch`. */
  #sendBuilt(request: Target, built: Parts): Response | Promise<Response> {
    const context = this.#attempt;
    const { options } = context;
    if (options.body !== this.#sentBody) this.#givenBody = options.body;
    this.#sentBody = built.body;
    context.request = request as Request;
    adoptParts(built, options, typeof request === 'string');
    try {
      const exchange = new Exchange(this.config.send, request, options, options.timeout);
      this.#exchange = exchange;
      if (!exchange.isAborted && !this.maySend(exchange, this.#givenBody)) {
        return this.#withhold(createFetchError(this.#previous));
      }
      const fail = (error: unknown): Response => {
        this.failed(exchange, error);
        if (BrokenCircuitError.of(error)) return this.#withhold(error);
        context.error = error as Error;
        return NO_RESPONSE;
      };
      return this.send(exchange, this.#givenBody).then((response) => {
        // The transport is another client's `native`, with `refusal: 'response'`.
        const refusal = BrokenCircuitError.of(response);
        if (refusal) return fail(refusal);
        this.limitIdleTime(response);
        return (this.#unread = context.response = response);
      }, fail);
    } catch (error) {
      return this.#withhold(error);
    }
  }

  #withhold(error: unknown): Response {
    this.#obstacle = { error };
    return NO_RESPONSE;
  }

  /** Ends an attempt that got a response. Throws what `parseResponse` throws. */
  #conclude({ options: { parseResponse } }: FetchContext): void {
    const response = this.#unread;
    if (!response) return;
    this.#unread = undefined;
    const isStream = typeof response._data === 'object' && response._data === response.body;
    const body = isStream ? this.#exchange?.stream(response) : void this.#exchange?.end();
    if (body) response._data = response.body;
    try {
      if (parseResponse && typeof response._data === 'string') {
        response._data = parseResponse(response._data);
      }
    } finally {
      this.answered({ type: 'result', result: response }, body);
    }
  }

  /** An error while a response is unread is a body cut short, unless nothing tried to read that. */
  #abandon(error: unknown): void {
    const seen = this.#exchange?.end(error);
    const result = this.#unread;
    this.#withhold(error);
    if (!result) return;
    const isCutShort = result.bodyUsed || this.#exchange?.isAborted;
    this.answered(isCutShort ? { type: 'error', error: seen } : { type: 'result', result });
  }
}
