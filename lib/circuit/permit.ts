import type { Call } from '../call/call';
import { HEALTHY } from '../classify/outcome';

/** Permission to make one call. Settle it with one of its three methods; only the first counts. */
export class Permit {
  #call: Call | undefined;

  /** @internal */
  constructor(call: Call) {
    this.#call = call;
  }

  /** The call succeeded. */
  succeed(): void {
    this.#take()?.settle(HEALTHY, { type: 'result', result: undefined });
  }

  /** The call ended in `error`. That is classified like any other, so a 404 trips nothing. */
  fail(error: unknown): void {
    this.#take()?.end({ type: 'error', error });
  }

  /** The call says nothing about the dependency: it was never made, or was abandoned. */
  release(): void {
    this.#take()?.release();
  }

  #take(): Call | undefined {
    const call = this.#call;
    this.#call = undefined;
    return call;
  }
}
