import {
  createFetch,
  createFetchError,
  type $Fetch,
  type FetchContext,
  type FetchOptions,
} from 'ofetch';
import type { FetchHook, FetchHooks, FetchResponse, ResolvedFetchOptions } from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { Exchange } from './exchange';
import type { HttpCall } from './http-call';
import type { Transport } from './http-types';
import type { Target } from './request-parts';

/** Stands in for a response that never came. ofetch finds nothing to do with it. */
const NO_RESPONSE = { status: 0 } as Response;

/** All that ofetch is given: the options that build a request and read a body, and whose they are. */
type Parts = FetchOptions & { attempt: Attempt };

/** A client, as its attempts see it. */
export interface Sender {
  readonly defaults: FetchOptions;
  /** From `Attempt.ofetchFor(defaults)`. */
  readonly ofetch: $Fetch;
  readonly transport: Transport;
  /** Sends through the request's circuit. `body` is the caller's, from before ofetch serialized it. */
  send(call: HttpCall, exchange: Exchange, body: FetchOptions['body']): Promise<Response>;
}

/**
 * One request of `fetch` or `raw`. ofetch builds it and reads its response. It is told of no hook, timeout
 * or failure, because the circuit has a say in those; users see a context of their own.
 */
export class Attempt {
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

  /** The ofetch that the attempts of one client share. */
  static ofetchFor({ headers, query, params }: FetchOptions): $Fetch {
    const defaults = (headers ?? query ?? params) && { headers, query, params };
    return createFetch({ fetch: Attempt.#fetch as Transport, defaults });
  }

  static #fetch(request: Target, built: Parts): Response | Promise<Response> {
    return built.attempt.#send(request, built);
  }

  constructor(sender: Sender, call: HttpCall, request: Target, given: FetchOptions | undefined) {
    this.#sender = sender;
    this.#call = call;
    this.#given = given;
    this.context = {
      request: request as Request,
      options: { ...sender.defaults, ...given } as ResolvedFetchOptions,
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
    const { headers, query, params } = this.#given ?? {};
    const parts: Parts = { attempt: this, ignoreResponseError: true };
    if (headers) parts.headers = headers;
    if (query ?? params) parts.query = { ...params, ...query };
    if (options.onRequest) parts.onRequest = (merged) => this.#runOnRequest(merged);
    copyParts(options, parts);
    return this.#sender.ofetch.raw(request, parts);
  }

  /** Tells the call of the response, if one came. Throws what `parseResponse` throws. */
  conclude(): void {
    const [response, exchange] = [this.#unread, this.#exchange];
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
    const { headers, query, method } = merged.options;
    Object.assign(context.options, { headers, query, params: query }, method && { method });
    await runHooks(context, 'onRequest');
    merged.request = context.request;
    merged.options.headers = context.options.headers;
    merged.options.query = context.options.query;
    copyParts(context.options, merged.options);
  }

  #send(request: Target, built: FetchOptions): Response | Promise<Response> {
    const [{ context }, sender, call] = [this, this.#sender, this.#call];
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
    const refusal = response.status === 503 && BrokenCircuitError.of(response);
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

/** Runs the user's hooks of one kind, one after another. */
export async function runHooks(context: FetchContext, name: keyof FetchHooks): Promise<void> {
  const hooks = context.options[name] as FetchHook | FetchHook[] | undefined;
  for (const hook of Array.isArray(hooks) ? hooks : hooks ? [hooks] : []) await hook(context);
}

/** What ofetch builds and reads by, besides the headers and the query, which it also merges. */
function copyParts(from: FetchOptions, to: FetchOptions): void {
  const responseType = from.parseResponse ? 'text' : from.responseType;
  // Each key that is there costs ofetch a copy.
  if (from.baseURL !== to.baseURL) to.baseURL = from.baseURL;
  if (from.method !== to.method) to.method = from.method;
  if (from.body !== to.body) to.body = from.body;
  if (responseType !== to.responseType) to.responseType = responseType;
}

/** Makes the user's options what ofetch would have made of them by the time it sends. */
function adoptParts(built: FetchOptions, options: FetchOptions, isQueryInUrl: boolean): void {
  options.headers = built.headers;
  if (built.method) options.method = built.method;
  if (built.body) options.body = built.body;
  if (built.duplex) options.duplex ??= built.duplex;
  if (!isQueryInUrl) options.query = options.params = built.query;
  else if ('query' in options || 'params' in options) {
    delete options.params;
    delete options.query;
  }
}
