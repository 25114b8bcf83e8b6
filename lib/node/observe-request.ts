import type { ClientRequest, ClientRequestArgs, IncomingMessage } from 'node:http';
import { field } from '../support/values';
import { WireCall } from './wire-call';

/** How much of each piece of a body a circuit is shown. */
const MAX_PIECE = 65_536;

/**
 * Gives the call that is told what becomes of a request. It adds no listener to that, since a request acts on which ones it has.
 * `onDestroy` is for one that no agent has yet, which nothing else would end.
 */
export function observeRequest(request: ClientRequest, onDestroy: () => void): WireCall {
  const call = new WireCall();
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
    if (event === 'response') {
      response = args[0] as IncomingMessage;
      call.answered(response.statusCode ?? 0, response.rawHeaders);
      response.on('end', call.completed.bind(call));
    }
    if (event === 'upgrade') call.upgraded();
    if (event === 'timeout') timeout = new Error('The request timed out');
    if (event === 'error') end(args[0], !!response?.destroyed);
    const broken = response?.errored;
    if (event === 'close') end(broken, field(broken, 'code') !== 'ECONNRESET');
    const hasListeners = emit(event, ...args);
    timeout = undefined;
    return hasListeners;
  };
  return call;
}

/** What a request has been given so far, as the options of `fetch`. Only a circuit in trouble reads much of it. */
export class RequestParts {
  readonly method: string;
  readonly #request: ClientRequest;
  readonly #given: ClientRequestArgs['headers'];
  readonly #written: (string | Uint8Array)[];

  constructor(request: ClientRequest, options: ClientRequestArgs) {
    this.method = request.method;
    this.#request = request;
    this.#given = options.headers;
    // The head, and the first chunk with its framing.
    const output = field(request, 'outputData') as { data: string | Uint8Array }[];
    this.#written = output.slice(0, 6).map(({ data }) => data);
  }

  get headers(): object {
    return Array.isArray(this.#given) ? this.#given : this.#request.getHeaders();
  }

  get body(): string | undefined {
    const message = this.#written.map((data) => Buffer.from(data.slice(0, MAX_PIECE))).join('');
    const body = message.slice(message.indexOf('\r\n\r\n') + 4);
    return (this.#request.chunkedEncoding ? body.split('\r\n', 2)[1] : body) || undefined;
  }
}
