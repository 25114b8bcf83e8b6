import { isObject, type ErrorLike } from '../errors/find-cause';
import { resolveUrl } from './origin';
import { hrefOf, methodOf, type Init, type Target } from './request-parts';

/**
 * Whether `fetch` could never have sent this. It reports that and a network error alike as a
 * `TypeError`, so the question goes to `Request`, which makes the same checks and sends nothing.
 */
export function isMalformed(target: Target, init: Init): boolean {
  const body: unknown = init?.body;
  try {
    // A custom `fetch` may resolve a relative URL itself, and a stream that was sent is spent.
    new Request(resolveUrl(hrefOf(target)) ?? 'http://localhost', {
      ...init,
      method: methodOf(target, init),
      body: isStream(body) ? new ReadableStream() : body === undefined || body === null ? null : '',
      signal: null,
    });
    return false;
  } catch (error) {
    return isTypeError(error);
  }
}

/** Whether a request's body has been read already, by its owner or by an earlier attempt. */
export function hasSpentBody(request: Request | undefined, init: Init): boolean {
  const body: unknown = init?.body;
  if (!body) return request?.bodyUsed === true;
  return isObject(body) && (body.locked === true || body.readableDidRead === true);
}

/** By name: under Jest, Node's own errors belong to another realm. */
export function isTypeError(error: unknown): error is ErrorLike {
  return isObject(error) && error.name === 'TypeError';
}

function isStream(body: unknown): boolean {
  return isObject(body) && Symbol.asyncIterator in body;
}
