import type { CircuitContext } from '../classify/outcome';
import { kindFrom } from '../policy/call-kinds';
import { headersOf, hrefOf, methodOf, type Init, type Target } from './request-parts';

/** How much of a URL is looked at, and of the end of a key, where tokens with a common start differ. */
const MAX_URL = 1024;
const MAX_KEY = 64;

/** A segment of a path that looks like an id: one with a digit, other than a version, or a long one. */
const ID = /\/(?!v\d+(?:\/|$))(?:[^/\d%@]*[\d%@]|[^/]{24})[^/]*/g;
const KEY_IN_QUERY = /[?&](?:api[-_]?key|key|access_token|token)=[^&#]*/i;
const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];

/** A hash of a request's method, route and credentials. Calls that share them tend to fail together. */
export function kindOf({ data }: CircuitContext, timeout: number | undefined): number {
  const { request, options } = data as { request: Target; options: Init };
  try {
    const href = hrefOf(request).slice(0, MAX_URL);
    const routeEnd = href.search(/[?#]/);
    const route = routeEnd < 0 ? href : href.slice(0, routeEnd);
    const headers = headersOf(request, options);
    let keyHash = hashOf(KEY_IN_QUERY.exec(href)?.[0], 0);
    for (const name of KEY_HEADERS) keyHash = hashOf(headers.get(name)?.slice(-MAX_KEY), keyHash);
    const routeHash = hashOf(route.replace(ID, '/*'), hashOf(methodOf(request, options), 0));
    return kindFrom(routeHash, keyHash, timeout);
  } catch {
    // A malformed request is for `fetch` to reject.
    return 1;
  }
}

function hashOf(text: string | undefined, hash: number): number {
  if (!text) return hash;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash;
}
