import {
  createFetch,
  type $Fetch,
  type FetchOptions,
  type FetchResponse,
  type ResolvedFetchOptions,
} from 'ofetch';
import type { Transport } from './http-types';
import type { Target } from './request-parts';

/** What ofetch calls in place of `fetch`, once it has built a request. */
export interface Sender {
  send(request: Target, init: ResolvedFetchOptions): unknown;
}

/** An ofetch instance, and the sender that has it at the moment. */
interface Lane {
  readonly ofetch: $Fetch;
  sender: Sender | undefined;
}

/** ofetch's own deadline ends at the headers, and is off beside a `signal`. This leaves it toothless. */
const InertController = class {
  abort(): void {
    // `Exchange` keeps the deadline.
  }
} as typeof AbortController;

/**
 * Runs ofetch with a `fetch` of its own for each request, and nothing of ours in the options.
 *
 * An instance for each request would do that, but V8 puts part of one in its old generation, where it
 * keeps the request's response alive until a full collection. So instances are lent and taken back.
 */
export class OfetchRunner {
  readonly #defaults: FetchOptions;
  #spare: Lane | undefined;

  constructor(defaults: FetchOptions) {
    this.#defaults = defaults;
  }

  /** `sender` is called once at most, and must keep ofetch from retrying. */
  run(
    request: Target,
    options: FetchOptions | undefined,
    sender: Sender,
  ): Promise<FetchResponse<unknown>> {
    const lane = this.#spare ?? this.#newLane();
    this.#spare = undefined;
    lane.sender = sender;
    return lane.ofetch.raw(request as Request | string, options);
  }

  #newLane(): Lane {
    const send = (request: Target, init: ResolvedFetchOptions): unknown => {
      const { sender } = lane;
      lane.sender = undefined;
      this.#spare = lane;
      return sender?.send(request, init);
    };
    const ofetch = createFetch({
      fetch: send as Transport,
      defaults: this.#defaults,
      AbortController: InertController,
    });
    const lane: Lane = { ofetch, sender: undefined };
    return lane;
  }
}
