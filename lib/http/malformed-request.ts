import { findCause, isObject, type ErrorLike } from '../errors/find-cause';
import { resolveUrl } from './circuit-name';
import {
  amend,
  asRequest,
  hrefOf,
  methodOf,
  signalOf,
  type Init,
  type Target,
} from './request-parts';

/** Node's way to ask a web stream what `errored` says of its own. */
const WEB_STREAM_ERRORED = Symbol.for('nodejs.stream.errored');

/**
 * Whether `fetch` could never have sent this. It reports that and a network error alike as a
 * `TypeError`, so the question goes to `Request`, which makes the same checks and sends nothing.
 */
export function isMalformed(target: Target, init: Init): boolean {
  const body: unknown = init?.body;
  const method = methodOf(target, init);
  const hasBody = body !== undefined && body !== null;
  // Bun's `Request` lets this through.
  if (hasBody && (method === 'GET' || method === 'HEAD')) return true;
  // A stream that was sent is spent, and a good signal would be left with a listener.
  const standIns = {
    method,
    body: isStream(body) ? new ReadableStream() : null,
    signal: signalOf(target, init) ? null : init?.signal,
  };
  try {
    // A custom `fetch` may resolve a relative URL itself.
    new Request(resolveUrl(hrefOf(target)) ?? 'http://localhost', amend(init, standIns));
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

/** Whether the caller's upload stream broke by itself. A network error only cancels it. */
export function hasBrokenBody(target: Target, init: Init, error: unknown): boolean {
  const body: unknown = init?.body ?? asRequest(target)?.body;
  if (!isObject(body)) return false;
  return body[WEB_STREAM_ERRORED] === true || !!findCause(error, (link) => link === body.errored);
}

/** By name: under Jest, Node's own errors belong to another realm. */
export function isTypeError(error: unknown): error is ErrorLike {
  return isObject(error) && error.name === 'TypeError';
}

function isStream(body: unknown): boolean {
  return isObject(body) && Symbol.asyncIterator in body;
}
