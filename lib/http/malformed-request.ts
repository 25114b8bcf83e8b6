import { findCause } from '../errors/find-cause';
import { field, isObject } from '../support/values';
import { amend, asRequest, hrefOf, methodOf, resolveUrl, signalOf } from './request-parts';
import type { Outgoing } from './request-parts';

/** Node's way to ask a web stream what `errored` says of its own. */
const WEB_STREAM_ERRORED = Symbol.for('nodejs.stream.errored');

/** Whether a request's body has been read already, by its owner or by an earlier attempt. */
export function hasSpentBody({ request, options }: Outgoing): boolean {
  const body: unknown = options?.body;
  if (!body) return asRequest(request)?.bodyUsed === true;
  return isObject(body) && (body.locked === true || body.readableDidRead === true);
}

/** Whether the request was to blame. `fetch` reports that and a network error alike as a `TypeError`. */
export function isCallersFault(error: unknown, sent: Outgoing, hadSpentBody: boolean): boolean {
  return isTypeError(error) && (hadSpentBody || hasBrokenBody(sent, error) || isMalformed(sent));
}

/** Whether the caller's upload stream broke by itself. A network error only cancels it. */
function hasBrokenBody({ request, options }: Outgoing, error: unknown): boolean {
  const body: unknown = options?.body ?? asRequest(request)?.body;
  if (!isObject(body)) return false;
  return body[WEB_STREAM_ERRORED] === true || !!findCause(error, (link) => link === body.errored);
}

/** The question goes to `Request`, which makes the same checks as `fetch` and sends nothing. */
function isMalformed(sent: Outgoing): boolean {
  const { request: target, options: init } = sent;
  const body: unknown = init?.body ?? null;
  try {
    const method = methodOf(sent);
    // Bun's `Request` lets this through.
    if (body !== null && (method === 'GET' || method === 'HEAD')) return true;
    // A stream that was sent is spent, and a good signal would be left with a listener.
    const standIns = {
      method,
      body: isObject(body) && Symbol.asyncIterator in body ? new ReadableStream() : null,
      signal: signalOf(sent) ? null : init?.signal,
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
  return field(error, 'name') === 'TypeError';
}
