import type { FetchContext, FetchOptions, FetchResponse, ResolvedFetchOptions } from 'ofetch';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { rejection } from '../support/reject-later';
import type { CallGuard } from './call-guard';
import { Exchange } from './exchange';
import type { Transport } from './http-types';
import type { Sender } from './ofetch-runner';
import { OptionPatches } from './option-patches';
import type { Target } from './request-parts';

/** Stands in for the response to a request that was not sent. ofetch finds nothing to do with it. */
const NOT_SENT = { status: 0 } as Response;

/**
 * One pass through ofetch, and so at most one request. It asks the guard inside the `fetch` that
 * ofetch is given, where the URL is final, and takes over where ofetch would decide on a retry.
 */
export class Attempt implements Sender {
  /** Set if the request was not sent: `false` for a retry that was turned back, or what to throw. */
  withheld: false | { error: unknown } | undefined;
  /** Set if the attempt failed in a way that ofetch might retry. */
  failed: FetchContext | undefined;
  readonly #transport: Transport | undefined;
  readonly #guard: CallGuard;
  #exchange: Exchange | undefined;
  /** The response, from its headers until the guard has been told of it. */
  #unread: FetchResponse<unknown> | undefined;
  #reachedParser = false;
  #patches: OptionPatches | undefined;

  constructor(transport: Transport | undefined, guard: CallGuard) {
    this.#transport = transport;
    this.#guard = guard;
  }

  /** When ofetch is done, follow it with `bodyRead` or `threw`. */
  send(request: Target, init: ResolvedFetchOptions): unknown {
    const exchange = new Exchange(request, init);
    try {
      const leave = this.#guard.enter(request, init, exchange.signal);
      const proceed = (given: Awaited<typeof leave>): unknown =>
        given === true
          ? this.#send(exchange, init)
          : this.#withhold(init, given && { error: given });
      return leave instanceof Promise ? leave.then(proceed) : proceed(leave);
    } catch (error) {
      return this.#withhold(init, { error });
    }
  }

  #send(exchange: Exchange, init: ResolvedFetchOptions): unknown {
    this.#exchange = exchange;
    return exchange.send(this.#transport, init.timeout).then(
      (response: Response | undefined) => {
        // ofetch rejects a test double's empty answer by itself, but would retry an error from here.
        if (!response) {
          exchange.end();
          return response;
        }
        this.#unread = response;
        // A healthy response with no hooks needs no watching: `bodyRead` follows it at once.
        if (response.status >= 400 || init.onResponse || init.parseResponse) this.#watch(init);
        return response;
      },
      (error: unknown) => {
        this.#guard.noteError(exchange.fail(error));
        // The transport is another client's `native`, whose circuit refused.
        if (error instanceof BrokenCircuitError) return this.#withhold(init, { error });
        this.#takeOverAfter('onRequestError', init);
        return rejection(error);
      },
    );
  }

  /** The origin's part is over: what users' hooks do from here on is not held against it. */
  bodyRead(): void {
    const response = this.#unread;
    if (!response) return;
    this.#unread = undefined;
    this.#exchange?.finish(response, true);
    this.#guard.noteResponse(response);
  }

  /** An error between the headers and the hooks is a body cut short, unless it is the caller's doing. */
  threw(error: unknown): void {
    const exchange = this.#exchange;
    this.#patches?.undo();
    if (!this.#unread || !exchange) return;
    if (this.#reachedParser || !(this.#unread.bodyUsed || exchange.isAborted)) {
      this.bodyRead();
    } else {
      exchange.end();
      this.#guard.noteError(exchange.timedOut ?? error);
    }
  }

  get #patch(): OptionPatches {
    return (this.#patches ??= new OptionPatches());
  }

  #withhold(init: ResolvedFetchOptions, reason: Attempt['withheld']): Response {
    this.withheld = reason;
    if (init.onResponse) {
      this.#patch.set(init, 'onResponse', () => {
        this.#patch.undo();
      });
    }
    return NOT_SENT;
  }

  #watch(init: ResolvedFetchOptions): void {
    const { parseResponse } = init;
    if (parseResponse) {
      this.#patch.set(init, 'parseResponse', (text): unknown => {
        this.#reachedParser = true;
        return parseResponse(text);
      });
    }
    const afterHooks = ({ options, response }: FetchContext): void => {
      const status = response?.status ?? 0;
      if (!options.ignoreResponseError && status >= 400 && status < 600) {
        this.#takeOverAfter('onResponseError', options);
      }
    };
    this.#patch.surround(init, 'onResponse', afterHooks, () => {
      this.bodyRead();
    });
  }

  /** Leaves ofetch after the user's error hooks, before it retries or goes to the cost of an error. */
  #takeOverAfter(hook: 'onRequestError' | 'onResponseError', options: FetchOptions): void {
    this.#patch.surround(options, hook, (context) => {
      this.failed = context;
      return rejection(undefined) as Promise<never>;
    });
  }
}
