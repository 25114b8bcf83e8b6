import { setResponseStatus, type H3Error, type H3Event } from 'h3';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { passToCaller } from './own-routes';

const STATUS = 503;

/**
 * Turns the error that ends a request into a handled 503, if it is a refusal that the app did not
 * catch. The app's error handler, or Nitro's, then sends it like any other.
 */
export function answerRefusal(error: H3Error, event: H3Event): void {
  const refusal = BrokenCircuitError.find(error);
  if (!refusal) return;
  if (error instanceof BrokenCircuitError || isMereWrapper(error)) {
    // A wrapper may have put the URL in its message or its data.
    Object.assign(error, {
      statusCode: STATUS,
      statusMessage: 'Service Unavailable',
      message: refusal.message,
      data: undefined,
      unhandled: false,
    });
    passToCaller(refusal, event);
  }

  const { res } = event.node;
  if (error.statusCode !== STATUS || res.headersSent) return;
  // h3 has set the status already, from the error as it was.
  setResponseStatus(event, STATUS, error.statusMessage);
  if (refusal.retryAfter !== undefined && !res.hasHeader('retry-after')) {
    res.setHeader('retry-after', `${Math.ceil(refusal.retryAfter / 1000)}`);
  }
}

/** Whether h3 or Nuxt made this error. One from the app's `createError` is the answer that it chose. */
function isMereWrapper(error: H3Error): boolean {
  const { statusCode, statusMessage, message } = error;
  // Nuxt 3 marks no error of a page as unhandled.
  const isFromPage = '__nuxt_error' in error && statusCode === 500 && !statusMessage;
  const isFromProxy = statusCode === 502 && message === 'Bad Gateway';
  return error.unhandled || isFromPage || isFromProxy;
}
