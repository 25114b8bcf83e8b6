import type { FetchOptions } from 'ofetch';
import type { Admission, CallPermit } from '../call/gate';
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { isCallerFault } from '../classify/caller-fault';
import { isCancellation } from '../classify/failure-classifier';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CircuitRouter } from './circuit-router';
import { signalOf, type Init, type Target } from './request-parts';
import { kindOf } from './call-kind';

/** Holds one call's permit across its attempts, so that the call counts once, as the last one ended. */
export class CallGuard {
  readonly #router: CircuitRouter;
  #foreseen: string | undefined;
  #context: CircuitContext | undefined;
  #permit: CallPermit | undefined;
  #outcome: Outcome | undefined;
  #verdict: Pick<Judgement, 'allowsFallback'> | undefined;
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
    const machine = name === undefined ? undefined : router.store.get(name);
    if (
      !machine ||
      machine.state === 'closed' ||
      machine.state === 'half-open' ||
      !machine.retryAfter()
    ) {
      return undefined;
    }
    const leave = this.enter(request, call ?? {}, signalOf(request, call?.signal ? call : client));
    return leave instanceof Error ? leave : undefined;
  }

  /**
   * Asks leave to send a request: `true`, a refusal, or `false` for a retry that must not go out.
   * Throws what a `name` function throws.
   */
  enter(
    request: Target,
    options: Init,
    signal: AbortSignal | undefined,
  ): boolean | BrokenCircuitError | Promise<true | BrokenCircuitError> {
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
      this.#permit?.retried();
      return true;
    }

    if (this.#context) this.settle();
    this.#context = this.#permit = this.#outcome = this.#verdict = undefined;
    if (name === undefined) return true;
    const context = (this.#context = { name, signal, data });
    if (router.bypass) return true;
    const take = (permit: Admission): true | BrokenCircuitError => {
      if (permit instanceof Error) return permit;
      this.#permit = permit;
      return true;
    };
    const admission = router.store
      .obtain(name, false)
      .admit(context, router.caller, { signal, kindOf });
    return admission instanceof Promise ? admission.then(take) : take(admission);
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
  settle(): Pick<Judgement, 'allowsFallback'> {
    return (this.#verdict ??= this.#judge());
  }

  #judge(): Pick<Judgement, 'allowsFallback'> {
    const outcome = this.#outcome;
    const context = this.#context;
    if (!outcome || !context) {
      this.#permit?.release();
      return { allowsFallback: false };
    }
    if (outcome.type === 'error' && this.#failedByItself && context.signal?.aborted) {
      context.signal = undefined;
    }
    if (this.#permit) return this.#permit.end(outcome);
    // No circuit hears of a call that bypasses it, but its fallback needs a verdict.
    const { store, caller } = this.#router;
    const settings = caller.over(store.settings);
    const report = store.events.report.bind(store.events, context);
    return settings.classifier.judge(outcome, { context, settings, circuit: store, report });
  }

  /** A probe is one request, so it need not wait for hooks, which may call the same origin. */
  #settleProbe(): void {
    if (this.#permit?.isProbe) this.settle();
    else if (this.#outcome) this.#permit?.answered(this.#outcome);
  }

  #mayRepeat(): boolean {
    return this.#permit?.mayRetry ?? true;
  }
}
