import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { field } from '../errors/find-cause';
import type { Installation } from '../node/installation';
import type { HttpError, Nitro2App, Nitro3App, NitroApp } from './nitro-types';
import { refusalsBehind, type CallContext } from './own-routes';

const STATUS = 503;
const STATUS_TEXT = 'Service Unavailable';

interface Nitro2Event {
  node: {
    req: { __unenv__?: CallContext };
    res: {
      headersSent: boolean;
      hasHeader(name: string): boolean;
      setHeader(name: string, value: string): unknown;
    };
  };
}

/** Makes a handled 503 of a refusal that the app does not catch. Its error handler, or Nitro's, sends that. */
export function answerRefusals(installation: Installation, app: NitroApp): void {
  // Nuxt 4 replaces any other error in `useAsyncData` with a bare 500. It knows h3's by a mark on
  // their class, and writes them into a page's payload with `toJSON`, which leaves out the circuit.
  installation.replace(BrokenCircuitError as { __h3_error__?: boolean }, '__h3_error__', true);
  installation.replace(BrokenCircuitError.prototype as { toJSON?: unknown }, 'toJSON', toJSON);

  // Nitro prints each failed refresh of a cached handler, and has no hook or option that could stop it.
  const print = console.error;
  installation.replace(console, 'error', (...args: unknown[]) => {
    const isFromCache = typeof args[0] === 'string' && args[0].startsWith('[cache]');
    if (!isFromCache || !BrokenCircuitError.find(args[1])) print(...args);
  });

  if ('h3App' in app) onNitro2(installation, app);
  else onNitro3(installation, app);
}

/** Not Nitro's `error` hook, which also hears of errors that do not end the request. */
function onNitro2(installation: Installation, { h3App: { options } }: Nitro2App): void {
  const onError = options.onError?.bind(options);
  installation.replace(options, 'onError', (error: HttpError, event) => {
    const refusal = BrokenCircuitError.find(error);
    const { req, res } = (event as Nitro2Event).node;
    if (refusal && isMereWrapper(error)) {
      // A wrapper may have put the URL in its message or its data.
      Object.assign(error, handled(refusal), { data: undefined });
      req.__unenv__?.onCircuitRefusal?.(refusal);
    }
    if (refusal && error.statusCode === STATUS && !res.headersSent) {
      // h3 has set the status already, from the error as it was.
      Object.assign(res, { statusCode: STATUS, statusMessage: error.statusMessage });
      const wait = refusal.headers['retry-after'];
      if (wait && !res.hasHeader('retry-after')) res.setHeader('retry-after', wait);
    }
    return onError?.(error, event);
  });
}

/** h3 2 prints an unhandled error before `onError` sees it, so the error is replaced as it leaves the handler. */
function onNitro3(installation: Installation, { h3 }: Nitro3App): void {
  if (!h3) return;
  const replaced = new WeakMap<object, BrokenCircuitError>();
  const rethrow = (error: HttpError): never => {
    const refusal = BrokenCircuitError.find(error);
    if (!refusal) throw error;
    if (error.name === 'HTTPError' && !isMereWrapper(error)) {
      const headers = { ...refusal.headers, ...Object.fromEntries(new Headers(error.headers)) };
      throw error.statusCode === STATUS
        ? Object.assign(error, { headers: new Headers(headers) })
        : error;
    }
    // h3 knows its errors by their name.
    const own = { name: 'HTTPError', status: STATUS, statusText: STATUS_TEXT, toJSON };
    const answer = Object.assign(new Error(undefined, { cause: error }), handled(refusal), own);
    replaced.set(answer, refusal);
    throw Object.assign(answer, { headers: new Headers(refusal.headers) });
  };
  const handler = h3.handler.bind(h3);
  installation.replace(h3, 'handler', (event) => {
    const result = handler(event);
    return field(result, 'then') ? Promise.resolve(result).catch(rethrow) : result;
  });

  const onError = h3.config.onError?.bind(h3.config);
  installation.replace(h3.config, 'onError', async (error, event) => {
    const [response, refusal] = [await onError?.(error, event), replaced.get(error)];
    if (refusal && response instanceof Response) refusalsBehind.set(response, refusal);
    return response;
  });
}

/** Whether the app did not choose this error as its answer, as it does with `createError`. */
function isMereWrapper(error: HttpError): boolean {
  const { statusCode, statusMessage, message } = error;
  // Nuxt 3 marks no error of a page as unhandled.
  const isFromPage = '__nuxt_error' in error && statusCode === 500 && !statusMessage;
  const isFromProxy = statusCode === 502 && message === 'Bad Gateway';
  return error instanceof BrokenCircuitError || !!error.unhandled || isFromPage || isFromProxy;
}

function handled({ message }: BrokenCircuitError): Partial<HttpError> {
  return { statusCode: STATUS, statusMessage: STATUS_TEXT, message, unhandled: false };
}

function toJSON(this: Error): object {
  return { message: this.message, status: STATUS, statusCode: STATUS };
}
