import { createFetchError, type FetchContext, type FetchOptions, type FetchResponse } from 'ofetch';
import { recover } from '../call/guarded-call';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { rejectProblems } from '../support/rules';
import { rejectLater } from '../support/reject-later';
import { Attempt } from './attempt';
import { CallGuard } from './call-guard';
import type { ClientConfig } from './client-config';
import type { CallOptions } from './http-types';
import { FETCH_RULES, namesOurs, ownProblems, RAW_RULES } from './own-options';
import type { Target } from './request-parts';
import { retriesLeft, retryOptions, retryWait } from './retry-plan';

/** Resolves to the response if `raw`, else to its body. Never throws. */
export function fetchCall(
  config: ClientConfig,
  raw: boolean,
  request: Target,
  options?: CallOptions,
): Promise<unknown> {
  try {
    return new FetchCall(config, options, raw).start(request);
  } catch (error) {
    return rejectLater(error);
  }
}

/** One call of `fetch` or `raw`: its attempts, its one outcome and its fallback. */
class FetchCall {
  readonly #config: ClientConfig;
  readonly #guard: CallGuard;
  readonly #options: FetchOptions | undefined;
  readonly #fallback: CallOptions['fallback'];
  readonly #raw: boolean;

  constructor(config: ClientConfig, options: CallOptions | undefined, raw: boolean) {
    let { router } = config;
    if (options && namesOurs(options)) {
      const { circuit, fallback, ...rest } = options;
      rejectProblems(ownProblems(options, raw ? RAW_RULES : FETCH_RULES));
      if (circuit !== undefined) router = router.forCall(circuit);
      this.#fallback = fallback;
      options = rest;
    }
    this.#config = config;
    this.#guard = new CallGuard(router);
    this.#options = options;
    this.#raw = raw;
  }

  start(request: Target): Promise<unknown> {
    const refusal = this.#guard.refuseEarly(request, this.#options, this.#config.defaults);
    return refusal ? Promise.resolve(this.#fail(refusal)) : this.#attempt(request, this.#options);
  }

  /** The `previous` attempt's error ends the call if the circuit turns this one back. */
  #attempt(
    request: Target,
    options: FetchOptions | undefined,
    previous?: FetchContext,
  ): Promise<unknown> {
    const attempt = new Attempt(this.#config.transport, this.#guard);
    return this.#config.runner.run(request, options, attempt).then(
      (response) => {
        const { withheld } = attempt;
        if (withheld) return this.#fail(withheld.error);
        if (withheld === false && previous) return this.#fail(createFetchError(previous));
        attempt.bodyRead();
        return this.#succeed(response);
      },
      (error: unknown) => {
        attempt.threw(error);
        return attempt.failed ? this.#retry(attempt.failed) : this.#fail(error);
      },
    );
  }

  #retry(failed: FetchContext): PromiseLike<unknown> {
    const { request, options } = failed;
    try {
      const retries = retriesLeft(failed);
      if (!(retries > 0) || this.#guard.blocksRetry(request, options)) {
        return this.#fail(createFetchError(failed));
      }
      const waiting = retryWait(failed);
      const next = retryOptions(failed, retries, this.#options, this.#config.defaults);
      const again = (): Promise<unknown> => this.#attempt(failed.request, next, failed);
      return waiting?.then(again) ?? again();
    } catch (error) {
      // From the user's `retryDelay` or `name`.
      return this.#fail(error);
    }
  }

  #succeed(response: FetchResponse<unknown>): unknown {
    this.#guard.settle();
    return this.#raw ? response : response._data;
  }

  #fail(error: unknown): PromiseLike<unknown> {
    const guard = this.#guard;
    const allowsFallback = guard.settle().allowsFallback || !!BrokenCircuitError.find(error);
    return recover(error, { allowsFallback }, guard.wasCancelled ? undefined : this.#fallback);
  }
}
