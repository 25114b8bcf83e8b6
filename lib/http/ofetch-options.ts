// Users see all of a call's options, and ofetch only the parts that build a request and read a body.
// A part that is absent is left out, because each key costs ofetch a copy.
import type { FetchContext, FetchHook, FetchHooks, FetchOptions } from 'ofetch';
import { asRequest, type Init, type Target } from './request-parts';

/** The headers and the query, in which a call's go over its client's one by one. */
export function mergeParts(
  client: FetchOptions,
  call: Init,
  request: Target,
  to: FetchOptions,
): void {
  const own = call?.headers ?? asRequest(request)?.headers;
  if (own && client.headers) {
    const headers = (to.headers = new Headers(client.headers));
    for (const [name, value] of new Headers(own)) headers.set(name, value);
  } else if (own ?? client.headers) to.headers = own ?? client.headers;

  if (client.params ?? client.query ?? call?.params ?? call?.query) {
    to.query = Object.assign({}, client.params, client.query, call?.params, call?.query) as object;
  }
}

/** The other parts. For `parseResponse`, ofetch reads text, so that its errors are told from the body's. */
export function copyParts(from: FetchOptions, to: FetchOptions): void {
  const responseType = from.parseResponse ? 'text' : from.responseType;
  if (from.baseURL !== to.baseURL) to.baseURL = from.baseURL;
  if (from.method !== to.method) to.method = from.method;
  if (from.body !== to.body) to.body = from.body;
  if (responseType !== to.responseType) to.responseType = responseType;
}

/** Makes the user's options what ofetch has made of them so far. */
export function adoptParts(
  built: FetchOptions,
  options: FetchOptions,
  isQueryInUrl: boolean,
): void {
  if (isQueryInUrl && ('query' in options || 'params' in options)) {
    delete options.params;
    delete options.query;
  } else if (built.query) options.query = options.params = built.query;
  options.headers = built.headers;
  if (built.method) options.method = built.method;
  if (built.body) options.body = built.body;
  if (built.duplex) options.duplex ??= built.duplex;
}

/** Runs the user's hooks of one kind, one after another. */
export function runHooks(context: FetchContext, name: keyof FetchHooks): void | Promise<void> {
  const hooks = context.options[name] as FetchHook | FetchHook[];
  return Array.isArray(hooks) ? runInTurn(hooks, context) : hooks(context);
}

async function runInTurn(hooks: FetchHook[], context: FetchContext): Promise<void> {
  for (const hook of hooks) await hook(context);
}
