import { findCause } from '../errors/find-cause';
import { isObject, type ErrorLike } from '../support/values';
import { resolveUrl } from './circuit-name';
import { amend, asRequest, hrefOf, methodOf, signalOf, type Init } from './request-parts';
import type { Target } from './request-parts';

/** Node's way to ask a web stream what `errored` says of its own. */
const WEB_STREAM_ERRORED = Symbol.for('nodejs.stream.errored');

/** Whether a request's body has been read already, by its owner or by an earlier attempt. */
export function hasSpentBody(target: Target, init: Init): boolean {
  const body: unknown = init?.body;
  if (!body) return asRequest(target)?.bodyUsed === true;
  return isObject(body) && (body.locked === true || body.readableDidRead === true);
}

/** Whether the request was to blame. `fetch` reports that and a network error alike as a `TypeError`. */
export function isCallersFault(
  error: unknown,
  target: Target,
  init: Init,
  hadSpentBody: boolean,
): error is ErrorLike {
  if (!isTypeError(error)) return false;
  return hadSpentBody || hasBrokenBody(target, init, error) || isMalformed(target, init);
}

/** Whether the caller's upload stream broke by itself. A network error only cancels it. */
function hasBrokenBody(target: Target, init: Init, error: unknown): boolean {
  const body: unknown = init?.body ?? asRequest(target)?.body;
  if (!isObject(body)) return false;
  return body[WEB_STREAM_ERRORED] === true || !!findCause(error, (link) => link === body.errored);
}

/** The question goes to `Request`, which makes the same checks as `fetch` and sends nothing. */
function isMalformed(target: Target, init: Init): boolean {
  const body: unknown = init?.body ?? null;
  try {
    const method = methodOf(target, init);
    // Bun's `Request` lets this through.
    if (body !== null && (method === 'GET' || method === 'HEAD')) return true;
    // A stream that was sent is spent, and a good signal would be left with a listener.
    const standIns = {
      method,
      body: isObject(body) && Symbol.asyncIterator in body ? new ReadableStream() : null,
      signal: signalOf(target, init) ? null : init?.signal,
    };
    // A custom `fetch` may resolve a relative URL itself.
    new Request(resolveUrl(hrefOf(target)) ?? 'http://localhost', amend(init, standIns));
    return false;
  } catch (error) {
    return isTypeError(error);
  }
}

/** By name: under Jest, Node's own errors belong to another realm. */
function isTypeError(error: unknown): boolean {
  return isObject(error) && error.name === 'TypeError';
}
