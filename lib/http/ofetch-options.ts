// Users see all of a call's options, and ofetch only the parts that build a request and read a body.
import type { FetchContext, FetchHook, FetchHooks, FetchOptions } from 'ofetch';
import { asRequest, type Init, type Target } from './request-parts';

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

/** A part that is absent is left out, because each key costs ofetch a copy. */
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
