// ofetch's rules for retries, which it does not export, less its mistakes.
import type { FetchContext, FetchOptions } from 'ofetch';
import { delay } from '../support/abort';
import { asRequest, methodOf, signalOf, type Init } from './request-parts';

const RETRY_STATUSES = [408, 409, 425, 429, 500, 502, 503, 504];
const PAYLOAD_METHODS = ['PATCH', 'POST', 'PUT', 'DELETE'];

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
