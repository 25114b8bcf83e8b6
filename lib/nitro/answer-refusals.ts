import type { ServerResponse } from 'node:http';
import { text } from '../classify/finding';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { Installation } from '../node/installation';
import { field } from '../support/values';
import type { HttpError, Nitro2App, Nitro3App, NitroApp } from './nitro-types';
import { refusalsBehind, type CallContext } from './own-routes';

const status = 503;
const statusText = 'Service Unavailable';

type Nitro2Event = { node: { req: { __unenv__?: CallContext }; res: ServerResponse } };

/** Makes a handled 503 of a refusal that the app does not catch. Its error handler, or Nitro's, sends that. */
export function answerRefusals(installation: Installation, app: NitroApp): void {
  // Nuxt 4 replaces any other error in `useAsyncData` with a bare 500. It knows h3's by a mark on
  // their class, and writes them into a page's payload with `toJSON`, which leaves out the circuit.
  installation.replace(BrokenCircuitError as { __h3_error__?: boolean }, '__h3_error__', true);
  installation.replace(BrokenCircuitError.prototype as { toJSON?: unknown }, 'toJSON', toJSON);

  // Nitro prints each failed refresh of its cache, and h3 2 each uncaught error, before any hook can act.
  const print = console.error;
  installation.replace(console, 'error', (...args: unknown[]) => {
    const isTheirs = text(args[0]).startsWith('[cache]') || field(args[0], 'unhandled');
    if (!isTheirs || !BrokenCircuitError.find(args.at(-1))) print(...args);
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
    if (refusal && isMereWrapper(error, refusal)) {
      Object.assign(error, handled(refusal), { statusCode: status, statusMessage: statusText });
      req.__unenv__?.onCircuitRefusal?.(refusal);
    }
    if (refusal && error.statusCode === status && !res.headersSent) {
      // h3 has set the status already, from the error as it was.
      Object.assign(res, { statusCode: status, statusMessage: error.statusMessage });
      const wait = refusal.headers['retry-after'];
      if (wait && !res.hasHeader('retry-after')) res.setHeader('retry-after', wait);
    }
    return onError?.(error, event);
  });
}

function onNitro3(installation: Installation, { h3, hooks }: Nitro3App): void {
  if (!h3 || !hooks) return;
  // The cache also hands its refresh to the server, which prints whatever that rejects with.
  const unlessRefused = (error: unknown): void => {
    if (!BrokenCircuitError.find(error)) throw error;
  };
  const quieten = (event: object): void => {
    const { req } = event as { req: { waitUntil?: (work: unknown) => unknown } };
    const waitUntil = req.waitUntil?.bind(req);
    if (waitUntil) req.waitUntil = (work) => waitUntil(Promise.resolve(work).catch(unlessRefused));
  };
  installation.onRemove(hooks.hook('request', quieten));

  const onError = h3.config.onError?.bind(h3.config);
  installation.replace(h3.config, 'onError', async (error: HttpError, event) => {
    const refusal = BrokenCircuitError.find(error);
    const isAnswer = refusal && isMereWrapper(error, refusal);
    if (isAnswer) Object.assign(error, handled(refusal), { status, statusText });
    if (refusal && error.statusCode === status) {
      const own = isAnswer ? [] : new Headers(error.headers);
      error.headers = new Headers({ ...refusal.headers, ...Object.fromEntries(own) });
    }
    const response = await onError?.(error, event);
    if (isAnswer && response instanceof Response) refusalsBehind.set(response, refusal);
    return response;
  });
}

/** Whether the app did not choose this error as its answer, as it does with `createError`. */
function isMereWrapper(error: HttpError, refusal: BrokenCircuitError): boolean {
  const { statusCode, statusMessage, message } = error;
  const isCopy = statusCode === status && message === refusal.message;
  // Nuxt 3 marks no error of a page as unhandled.
  const isFromPage = '__nuxt_error' in error && statusCode === 500 && !statusMessage;
  const isFromProxy = statusCode === 502 && message === 'Bad Gateway';
  return !!error.unhandled || isCopy || isFromPage || isFromProxy;
}

/** A wrapper may have put the URL in its message or its data. */
function handled({ message }: BrokenCircuitError): object {
  return { message, data: undefined, body: undefined, unhandled: false };
}

function toJSON(this: Error): object {
  return { message: this.message, status, statusCode: status };
}
