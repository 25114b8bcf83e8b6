import type { Call } from '../call/call';

/** Permission to make one call. Settle it with one of its three methods; only the first counts. */
export class Permit {
  readonly #call: Call;

  /** @internal */
  constructor(call: Call) {
    this.#call = call;
  }

  /** The call succeeded. */
  succeed(): void {
    this.#call.succeed();
  }

  /** The call ended in `error`. That is classified like any other, so a 404 trips nothing. */
  fail(error: unknown): void {
    if (!this.#call.isOver) this.#call.end({ type: 'error', error });
  }

  /** The call says nothing about the dependency: it was never made, or was abandoned. */
  release(): void {
    this.#call.release();
  }
}
