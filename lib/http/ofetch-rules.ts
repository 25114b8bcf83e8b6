// ofetch's rules for options, hooks and retries, which it does not export, less its mistakes.
import type { FetchContext, FetchHook, FetchHooks, FetchOptions } from 'ofetch';
import { delay } from '../support/abort';
import { asRequest, methodOf, signalOf, type Init, type Target } from './request-parts';

const RETRY_STATUSES = [408, 409, 425, 429, 500, 502, 503, 504];
const PAYLOAD_METHODS = ['PATCH', 'POST', 'PUT', 'DELETE'];

/** What hooks and a `FetchError` show of an attempt. A call's headers and query go over its client's one by one. */
export function newContext(request: Target, client: FetchOptions, call: Init): FetchContext {
  // V8 is slow to add properties to the result of a spread.
  const options: FetchOptions = Object.assign({}, client, call);
  const own = call?.headers ?? asRequest(request)?.headers;
  if (options.onRequest || (own && client.headers)) {
    const headers = (options.headers = new Headers(client.headers ?? own));
    if (own && client.headers) for (const [key, value] of new Headers(own)) headers.set(key, value);
  } else options.headers = own ?? client.headers;

  if (client.params ?? client.query ?? call?.params ?? call?.query) {
    const query = { ...client.params, ...client.query, ...call?.params, ...call?.query };
    options.query = options.params = query;
  }
  options.method &&= options.method.toUpperCase();
  return { request, options, response: undefined, error: undefined } as FetchContext;
}

/** The options that build a request and read a body. One that is absent is left out, because each key costs ofetch a copy. */
export function copyParts(from: FetchOptions, to: FetchOptions): FetchOptions {
  // For `parseResponse`, ofetch reads text, so that its errors are told from the body's.
  const responseType = from.parseResponse ? 'text' : from.responseType;
  if (responseType) to.responseType = responseType;
  if (from.baseURL) to.baseURL = from.baseURL;
  if (from.query) to.query = from.query;
  if (from.method) to.method = from.method;
  if (from.headers) to.headers = from.headers;
  if (from.body) to.body = from.body;
  return to;
}

/** Makes the user's options what ofetch has made of them. */
export function adoptParts(built: FetchOptions, options: FetchOptions, isInUrl: boolean): void {
  if (isInUrl && ('query' in options || 'params' in options)) {
    delete options.params;
    delete options.query;
  }
  options.headers = built.headers;
  if (built.body) options.body = built.body;
  if (built.duplex) options.duplex ??= built.duplex;
}

/** Runs the user's hooks of one kind, one after another. */
export async function runHooks(context: FetchContext, name: keyof FetchHooks): Promise<void> {
  const hooks = context.options[name] as FetchHook | FetchHook[];
  for (const hook of Array.isArray(hooks) ? hooks : [hooks]) await hook(context);
}

/** Whether ofetch would throw for this response. */
export function isErrorResponse({ options, response }: FetchContext): boolean {
  const status = response?.status ?? 0;
  return !options.ignoreResponseError && status >= 400 && status < 600;
}

/** How many more attempts may follow one that failed. */
export function retriesLeft(context: FetchContext): number {
  const { request, options, response, error } = context;
  const { retry, retryStatusCodes, timeout } = options;
  const method = methodOf(context);
  const aborted = signalOf(context)?.aborted || (error?.name === 'AbortError' && !timeout);
  const original = asRequest(request);
  const unrepeatable = original && (original.bodyUsed || (method === 'POST' && !options.method));
  const statuses = Array.isArray(retryStatusCodes) ? retryStatusCodes : RETRY_STATUSES;
  if (aborted || unrepeatable || !statuses.includes(response?.status || 500)) return 0;
  if (typeof retry === 'number') return retry;
  return retry === false || PAYLOAD_METHODS.includes(method) ? 0 : 1;
}

/** The wait of `retryDelay`, if any. An abort ends it, and the next attempt then fails with its reason. */
export function retryWait(context: FetchContext): Promise<void> | undefined {
  const { retryDelay = 0 } = context.options;
  const ms = typeof retryDelay === 'function' ? retryDelay(context) : retryDelay;
  return ms > 0 ? delay(ms, signalOf(context)) : undefined;
}

/** The next attempt's options. What hooks changed carries over: token refresh relies on that. */
export function retryOptions(last: FetchOptions, client: FetchOptions, call: Init): FetchOptions {
  // ofetch has moved the query into the URL, and would now write the client's values over the call's.
  const defaults = { ...client.params, ...client.query };
  const own = Object.entries({ ...call?.params, ...call?.query }).filter(([it]) => it in defaults);
  const query = { ...Object.fromEntries(own), ...last.params, ...last.query };
  return own.length > 0 ? { ...last, query } : last;
}
