import type { CircuitContext } from '../classify/outcome';
import { asRequest, hrefOf, methodOf, type Init, type Target } from './request-parts';

/** A segment of a path that looks like an id: one with a digit, other than a version, or a long one. */
const ID = /\/(?!v\d+(?:\/|$))(?:[^/\d%@]*[\d%@]|[^/]{24})[^/]*/g;
const KEY_IN_QUERY = /[?&](?:api[-_]?key|key|access_token|token)=[^&#]*/i;
const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];

/** A hash of a request's method, route and credentials. Calls that share them tend to fail together. */
export function kindOf({ data }: CircuitContext): number {
  const { request, options } = data as { request: Target; options: Init };
  const href = hrefOf(request);
  const route = href.split(/[?#]/, 1)[0].replace(ID, '/*');
  const text = `${methodOf(request, options)} ${route} ${keysIn(href, options?.headers ?? asRequest(request)?.headers)}`;
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0;
  return hash || 1;
}

function keysIn(href: string, given: HeadersInit | undefined): string {
  try {
    const headers = given instanceof Headers ? given : new Headers(given);
    return (
      KEY_HEADERS.map((name) => headers.get(name)).join() + (KEY_IN_QUERY.exec(href)?.[0] ?? '')
    );
  } catch {
    // Bad headers are for `fetch` to reject.
    return '';
  }
}
