// ofetch's rules for retries, which it does not export, less its mistakes.
import type { FetchContext, FetchOptions } from 'ofetch';
import { delay } from '../support/abort';
import { asRequest, methodOf, signalOf } from './request-parts';

const RETRY_STATUSES = [408, 409, 425, 429, 500, 502, 503, 504];
const PAYLOAD_METHODS = ['PATCH', 'POST', 'PUT', 'DELETE'];

/** Whether ofetch would throw for this response. */
export function isErrorResponse({ options, response }: FetchContext): boolean {
  const status = response?.status ?? 0;
  return !options.ignoreResponseError && status >= 400 && status < 600;
}

/** How many more attempts may follow one that failed. */
export function retriesLeft({ request, options, response, error }: FetchContext): number {
  const { retry, retryStatusCodes, timeout } = options;
  const method = methodOf(request, options);
  const aborted = signalOf(request, options)?.aborted || (error?.name === 'AbortError' && !timeout);
  const original = asRequest(request);
  const unrepeatable = original && (original.bodyUsed || (method === 'POST' && !options.method));
  const statuses = Array.isArray(retryStatusCodes) ? retryStatusCodes : RETRY_STATUSES;
  if (retry === false || aborted || unrepeatable || !statuses.includes(response?.status || 500))
    return 0;
  if (typeof retry === 'number') return retry;
  return PAYLOAD_METHODS.includes(method) ? 0 : 1;
}

/** The wait of `retryDelay`, if any. An abort ends it, and the next attempt then fails with its reason. */
export function retryWait(context: FetchContext): Promise<void> | undefined {
  const { retryDelay = 0 } = context.options;
  const ms = typeof retryDelay === 'function' ? retryDelay(context) : retryDelay;
  return ms > 0 ? delay(ms, signalOf(context.request, context.options)) : undefined;
}

/** The next attempt's options. What hooks changed carries over: token refresh relies on that. */
export function retryOptions(
  { options }: FetchContext,
  retries: number,
  call: FetchOptions | undefined,
  client: FetchOptions,
): FetchOptions {
  const next = { ...options, retry: retries - 1 };
  // ofetch has moved the query into the URL, and would now write the client's values over the call's.
  const defaults = { ...client.params, ...client.query };
  const overridden = Object.entries({ ...call?.params, ...call?.query }).filter(
    ([key]) => key in defaults,
  );
  if (overridden.length > 0) {
    next.query = { ...Object.fromEntries(overridden), ...options.params, ...options.query };
  }
  return next;
}
