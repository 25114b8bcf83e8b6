import type { FetchOptions } from 'ofetch';
import { judge } from '../circuit/judge';
import type { Permit } from '../circuit/permit';
import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import { isCallerFault } from '../classify/caller-fault';
import { isCancellation } from '../classify/failure-classifier';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CircuitRouter } from './circuit-router';
import { signalOf, type Init, type Target } from './request-parts';
import { askedBreak } from '../classify/retry-after';

/** Holds one call's permit across its attempts, so that the call counts once, as the last one ended. */
export class CallGuard {
  readonly #router: CircuitRouter;
  #foreseen: string | undefined;
  #context: CircuitContext | undefined;
  #permit: Permit | undefined;
  #outcome: Outcome | undefined;
  #verdict: Verdict | undefined;
  /** The caller's signal, if it had aborted before the latest attempt could go out. */
  #abortedEarly: AbortSignal | undefined;
  /** Whether the error came before any abort, and so was no cancellation. */
  #failedByItself = false;

  constructor(router: CircuitRouter) {
    this.#router = router;
  }

  /**
   * The refusal of a call whose circuit is plain from the start, which spares ofetch's work on it.
   * In an outage that work would be most of the load.
   */
  refuseEarly(request: Target, call: Init, client: FetchOptions): BrokenCircuitError | undefined {
    const router = this.#router;
    const name = (this.#foreseen = router.foresee(request, call, client));
    const machine = name === undefined ? undefined : router.store.find(name);
    if (!machine || machine.phase.state === 'closed' || !machine.retryAfter()) {
      return undefined;
    }
    const leave = this.enter(request, call ?? {}, signalOf(request, call?.signal ? call : client));
    return typeof leave === 'boolean' ? undefined : leave;
  }

  /**
   * Asks leave to send a request: `true`, a refusal, or `false` for a retry that must not go out.
   * Throws what a `name` function throws.
   */
  enter(
    request: Target,
    options: Init,
    signal: AbortSignal | undefined,
  ): boolean | BrokenCircuitError {
    // The exchange fails with the signal's reason, and sends nothing.
    this.#abortedEarly = signal?.aborted ? signal : undefined;
    if (this.#abortedEarly) return true;
    const router = this.#router;
    const name = this.#foreseen ?? router.nameOf(request, options);
    this.#foreseen = undefined;
    const data = { request, options };
    if (this.#context && name === this.#context.name) {
      if (this.#outcome && !this.#mayRepeat()) return false;
      Object.assign(this.#context, { signal, data });
      return true;
    }

    if (this.#context) this.settle();
    this.#context = this.#permit = this.#outcome = this.#verdict = undefined;
    if (name === undefined) return true;
    const context = (this.#context = { name, signal, data });
    if (router.bypass) return true;
    const permit = router.store.obtain(name, false).machine.admit(context, router.caller, true);
    if (permit instanceof Error) return permit;
    this.#permit = permit;
    return true;
  }

  /** Whether a retry is sure to be turned back, so that there is no point in waiting to send it. */
  blocksRetry(request: Target, options: Init): boolean {
    return !this.#mayRepeat() && this.#router.nameOf(request, options) === this.#context?.name;
  }

  noteResponse(response: Response): void {
    this.#outcome = { type: 'result', result: response };
    this.#settleProbe();
  }

  noteError(error: unknown): void {
    // A retry that never left, such as one whose stream is spent, must not hide the failure before it.
    if (this.#outcome && (this.#abortedEarly || isCallerFault(error))) return;
    this.#outcome = { type: 'error', error };
    this.#failedByItself = !this.#context?.signal?.aborted;
    this.#settleProbe();
  }

  /** Whether the caller gave up between attempts. The last one still counts, but gets no fallback. */
  get wasCancelled(): boolean {
    return this.#abortedEarly !== undefined && isCancellation(undefined, this.#abortedEarly);
  }

  /** Counts the call, once, and returns the verdict. */
  settle(): Verdict {
    return (this.#verdict ??= this.#judge());
  }

  #judge(): Verdict {
    const outcome = this.#outcome;
    const context = this.#context;
    if (!outcome || !context) {
      this.#permit?.release();
      return 'ignore';
    }
    if (outcome.type === 'error' && this.#failedByItself && context.signal?.aborted) {
      context.signal = undefined;
    }
    if (this.#permit) {
      const asked = outcome.type === 'result' ? askedBreak(outcome.result as Response) : 0;
      return this.#permit.settle(outcome, asked);
    }
    // No circuit hears of a call that bypasses it, but its fallback needs a verdict.
    const { store, caller } = this.#router;
    const settings = caller?.over(store.settings) ?? store.settings;
    return judge({ machine: { host: store }, settings, context }, outcome);
  }

  /** A probe is one request, so it need not wait for hooks, which may call the same origin. */
  #settleProbe(): void {
    if (this.#permit?.phase.state === 'half-open' && !this.#permit.counted) this.settle();
  }

  #mayRepeat(): boolean {
    if (!this.#permit) return true;
    const { machine, phase, settings } = this.#permit;
    const { state } = machine.phase;
    if (settings.named.observeOnly) return state !== 'isolated';
    return state === 'closed' && phase.state === 'closed';
  }
}
