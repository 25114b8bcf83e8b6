import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { findCause, type ErrorLike } from '../errors/find-cause';
import { listOf, oneOf, problemsIn, rejectProblems, wholeNumber } from '../options/rules';
import { isCallerFault } from './caller-fault';
import type { CircuitContext, Outcome, Verdict } from './outcome';
import { errorStatus, responseStatus } from './status-of';

/** What `new FailureClassifier()` takes. */
export interface FailureClassifierOptions {
  /** The HTTP statuses that are failures. Default: 408, 429, and 500 and up. */
  statusCodes?: readonly number[];
  /** The verdict on a call that its caller cancelled. Default: `'success'`. */
  cancellation?: Verdict;
}

const RULES = {
  statusCodes: listOf(wholeNumber(100, 999)),
  cancellation: oneOf('success', 'failure', 'ignore'),
};

/** Decides what an outcome says about the dependency. Subclass it, or pass it options. */
export class FailureClassifier {
  readonly #statusCodes: ReadonlySet<number> | undefined;
  readonly #cancellation: Verdict;

  constructor(options: FailureClassifierOptions = {}) {
    rejectProblems(problemsIn(options, RULES));
    this.#statusCodes = options.statusCodes && new Set(options.statusCodes);
    this.#cancellation = options.cancellation ?? 'success';
  }

  /** The verdict on one call. */
  classify(outcome: Outcome, context: CircuitContext): Verdict {
    if (outcome.type === 'error') return this.#classifyError(outcome.error, context);
    const status = responseStatus(outcome.result);
    return status !== undefined && this.#isFailure(status) ? 'failure' : 'success';
  }

  #classifyError(error: unknown, context: CircuitContext): Verdict {
    const refusal = BrokenCircuitError.find(error);
    // A method that calls itself meets its own refusal during the probe, and must be able to close.
    if (refusal) return refusal.circuit === context.name ? 'success' : 'ignore';
    if (isCancellation(error, context.signal)) return this.#cancellation;
    if (isCallerFault(error)) return 'ignore';
    const status = errorStatus(error) ?? 0;
    return status < 400 || this.#isFailure(status) ? 'failure' : 'success';
  }

  #isFailure(status: number): boolean {
    return this.#statusCodes?.has(status) ?? (status >= 500 || status === 408 || status === 429);
  }
}

/** An abort's reason can be any value, so the signal is asked first and the error only after it. */
export function isCancellation(error: unknown, signal: AbortSignal | undefined): boolean {
  if (signal?.aborted) return !findCause(signal.reason, isTimeout);
  return findCause(error, isAbort) !== undefined && !findCause(error, isTimeout);
}

function isTimeout({ name }: ErrorLike): boolean {
  return name === 'TimeoutError';
}

/** `CanceledError` is axios's. */
function isAbort({ name }: ErrorLike): boolean {
  return name === 'AbortError' || name === 'CanceledError';
}

/** The classifier of a circuit that names none. */
export const defaultClassifier = new FailureClassifier();
