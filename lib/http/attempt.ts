import { createFetch, createFetchError, type FetchContext, type FetchOptions } from 'ofetch';
import type { FetchResponse, ResolvedFetchOptions } from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { field } from '../errors/find-cause';
import { Exchange } from './exchange';
import type { HttpCall } from './http-call';
import type { Transport } from './http-types';
import { adoptParts, copyParts, mergeParts, runHooks } from './ofetch-options';
import type { Target } from './request-parts';

/** Stands in for a response that never came. ofetch finds nothing to do with it. */
const NO_RESPONSE = { status: 0 } as Response;

/** All that ofetch is given: the options that build a request and read a body, and whose they are. */
type Parts = FetchOptions & { attempt: Attempt };

/** A client, as its attempts see it. */
export interface Sender {
  readonly defaults: FetchOptions;
  readonly transport: Transport;
  /** Sends through the request's circuit. `body` is the caller's, from before ofetch serialized it. */
  send(call: HttpCall, exchange: Exchange, body: FetchOptions['body']): Promise<Response>;
}

/**
 * One request of `fetch` or `raw`. ofetch builds it and reads its response. It is told of no hook, timeout
 * or failure, because the circuit has a say in those; users see a context of their own.
 */
export class Attempt {
  static readonly #OFETCH = createFetch({
    fetch: ((request: Target, built: Parts) => built.attempt.#send(request, built)) as Transport,
  });

  /** What hooks and a `FetchError` show. */
  readonly context: FetchContext;
  readonly #sender: Sender;
  readonly #call: HttpCall;
  readonly #given: FetchOptions | undefined;
  #exchange: Exchange | undefined;
  /** The response, from its headers until the call has been told of it. */
  #unread: FetchResponse<unknown> | undefined;
  /** What ends the call with no hook and no retry: a refusal, or what was thrown. */
  #fatal: { error: unknown } | undefined;

  constructor(sender: Sender, call: HttpCall, request: Target, given: FetchOptions | undefined) {
    this.#sender = sender;
    this.#call = call;
    this.#given = given;
    this.context = {
      request: request as Request,
      // V8 is slow to add properties to the result of a spread.
      options: Object.assign({}, sender.defaults, given) as ResolvedFetchOptions,
      response: undefined,
      error: undefined,
    };
  }

  /** Whether the request was kept from going out, as by a refusal. No hook hears of that. */
  get isWithheld(): boolean {
    return this.#fatal !== undefined;
  }

  /** What the caller gets if this attempt has failed and is the last. */
  get error(): unknown {
    return this.#fatal ? this.#fatal.error : createFetchError(this.context);
  }

  /** Resolves when the body is read or the request has failed. Follow it with `conclude` or `abandon`. */
  run(): Promise<unknown> {
    const { request, options } = this.context;
    const parts: Parts = { attempt: this, ignoreResponseError: true };
    mergeParts(this.#sender.defaults, this.#given, request, parts);
    if (options.onRequest) parts.onRequest = (merged) => this.#runOnRequest(merged);
    copyParts(options, parts);
    return Attempt.#OFETCH.raw(request, parts);
  }

  /** Tells the call of the response, if one came. Throws what `parseResponse` throws. */
  conclude(): void {
    const response = this.#unread;
    const exchange = this.#exchange;
    if (!response || !exchange) return;
    this.#unread = undefined;
    const { parseResponse } = this.context.options;
    const isStream = typeof response._data === 'object' && response._data === response.body;
    const body = isStream ? exchange.stream(response) : void exchange.end();
    if (body) response._data = response.body;
    try {
      if (parseResponse && typeof response._data === 'string') {
        response._data = parseResponse(response._data);
      }
    } finally {
      this.#call.answered({ type: 'result', result: response }, body);
    }
  }

  /** An error between the headers and `conclude` is a body cut short, unless nothing tried to read that. */
  abandon(error: unknown): void {
    const [response, exchange] = [this.#unread, this.#exchange];
    const seen = exchange?.end(error);
    this.#fatal = { error };
    if (!response) return;
    const isCutShort = response.bodyUsed || exchange?.isAborted;
    this.#call.answered(
      isCutShort ? { type: 'error', error: seen } : { type: 'result', result: response },
    );
  }

  async #runOnRequest(merged: FetchContext): Promise<void> {
    const { context } = this;
    adoptParts(merged.options, context.options, false);
    await runHooks(context, 'onRequest');
    merged.request = context.request;
    merged.options.headers = context.options.headers;
    merged.options.query = context.options.query;
    copyParts(context.options, merged.options);
  }

  #send(request: Target, built: FetchOptions): Response | Promise<Response> {
    const { context } = this;
    const sender = this.#sender;
    const call = this.#call;
    const { options } = context;
    const body = call.bodyAsGiven(options.body, built.body);
    context.request = request as Request;
    adoptParts(built, options, typeof request === 'string');
    const exchange = (this.#exchange = new Exchange(
      sender.transport,
      request,
      options,
      options.timeout,
    ));
    try {
      return sender.send(call, exchange, body).then(
        (response) => this.#received(exchange, response),
        (error: unknown) => this.#failed(exchange, error),
      );
    } catch (error) {
      this.#fatal = { error };
      return NO_RESPONSE;
    }
  }

  #received(exchange: Exchange, response: Response): Response {
    // The transport is another client's `native`, with `refusal: 'response'`.
    const refusal = field(response, 'status') === 503 && BrokenCircuitError.of(response);
    if (refusal) return this.#failed(exchange, refusal);
    this.#call.limitIdleTime(response);
    return (this.#unread = this.context.response = response);
  }

  #failed(exchange: Exchange, error: unknown): Response {
    this.#call.failed(exchange, error);
    if (error instanceof BrokenCircuitError) this.#fatal = { error };
    else this.context.error = error as Error;
    return NO_RESPONSE;
  }
}
