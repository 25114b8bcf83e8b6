import type { FetchContext, FetchOptions, FetchResponse } from 'ofetch';
import { recover } from '../circuit/guarded-call';
import { rejectProblems } from '../options/rules';
import { rejectLater } from '../support/reject-later';
import { Attempt } from './attempt';
import { CallGuard } from './call-guard';
import type { ClientConfig } from './client-config';
import type { CallOptions } from './http-types';
import { FETCH_RULES, namesOurs, ownProblems, RAW_RULES } from './own-options';
import type { Target } from './request-parts';
import { retriesLeft, retryOptions, waitToRetry } from './retry-plan';

/** Resolves to the response if `raw`, else to its body. Never throws. */
export function fetchCall(
  config: ClientConfig,
  request: Target,
  options: CallOptions | undefined,
  raw: boolean,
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
    return this.#attempt(request, this.#options, undefined);
  }

  /** `lastError` ends the call if this attempt is a retry that the circuit turns back. */
  #attempt(
    request: Target,
    options: FetchOptions | undefined,
    lastError: unknown,
  ): Promise<unknown> {
    const attempt = new Attempt(this.#config, this.#guard);
    return attempt.run(request, options).then(
      (response) => {
        const { withheld } = attempt;
        if (withheld !== undefined) return this.#fail(withheld ? withheld.error : lastError);
        attempt.bodyRead();
        return this.#succeed(response);
      },
      (error: unknown) => {
        attempt.threw(error);
        return attempt.failed ? this.#retry(attempt.failed, error) : this.#fail(error);
      },
    );
  }

  async #retry(failed: FetchContext, error: unknown): Promise<unknown> {
    let next: FetchOptions | undefined;
    try {
      const retries = retriesLeft(failed);
      if (retries > 0 && !this.#guard.blocksRetry(failed.request, failed.options)) {
        await waitToRetry(failed);
        next = retryOptions(failed, retries, this.#options, this.#config.defaults);
      }
    } catch (thrown) {
      // From the user's `retryDelay` or `name`.
      return this.#fail(thrown);
    }
    return next ? this.#attempt(failed.request, next, error) : this.#fail(error);
  }

  #succeed(response: FetchResponse<unknown>): unknown {
    this.#guard.settle();
    return this.#raw ? response : response._data;
  }

  #fail(error: unknown): Promise<unknown> {
    const guard = this.#guard;
    return recover(error, guard.settle(), guard.wasCancelled ? undefined : this.#fallback);
  }
}
