import type { ClientRequest, ClientRequestArgs, IncomingMessage } from 'node:http';
import { field } from '../errors/find-cause';
import type { WireCall } from './wire-call';

/** How much of each piece of a body a circuit is shown. */
const MAX_PIECE = 65_536;

/**
 * Tells `call` what becomes of a request. It adds no listener to that, since a request acts on which ones it has.
 * `onDestroy` is for one that no agent has yet, which nothing else would end.
 */
export function observeRequest(
  request: ClientRequest,
  call: WireCall,
  onDestroy: () => void,
): void {
  const emit = request.emit.bind(request);
  const destroy = request.destroy.bind(request);
  let response: IncomingMessage | undefined;
  /** Node only tells of a timeout. A listener then destroys the request, maybe with no error. */
  let timeout: Error | undefined;
  const end = (error: unknown, isByCaller: boolean): void => {
    if (response?.complete) call.completed();
    else if (isByCaller) call.aborted(timeout ?? error);
    else call.failed(error);
  };

  request.destroy = (error) => {
    end(error, true);
    destroy(error);
    onDestroy();
    return request;
  };
  request.emit = (event: string, ...args: unknown[]) => {
    if (event === 'response' || event === 'upgrade') {
      response = args[0] as IncomingMessage;
      call.answered(response.statusCode ?? 0, response.rawHeaders);
      if (event === 'upgrade') call.completed();
      else response.on('end', call.completed.bind(call));
    } else if (event === 'timeout') {
      timeout = new Error('The request timed out');
    } else if (event === 'error') {
      end(args[0], !!response?.destroyed);
    } else if (event === 'close') {
      end(response?.errored, field(response?.errored, 'code') !== 'ECONNRESET');
    }
    const hasListeners = emit(event, ...args);
    timeout = undefined;
    return hasListeners;
  };
}

/** What a request has been given so far, as the options of `fetch`. Only a circuit in trouble reads much of it. */
export function partsOf(request: ClientRequest, options: ClientRequestArgs): object {
  const { method, chunkedEncoding } = request;
  const written = (field(request, 'outputData') as { data: string | Uint8Array }[]).slice(0, 6);
  return {
    method,
    get headers() {
      return Array.isArray(options.headers) ? options.headers : request.getHeaders();
    },
    get body() {
      const message = written
        .map(({ data }) => Buffer.from(data.slice(0, MAX_PIECE)).toString())
        .join('');
      const body = message.slice(message.indexOf('\r\n\r\n') + 4);
      return (chunkedEncoding ? /\r\n([^]*?)(?:\r\n|$)/.exec(body)?.[1] : body) || undefined;
    },
  };
}
