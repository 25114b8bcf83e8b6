import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { findCause, type ErrorLike } from '../errors/find-cause';
import { TimeoutError } from '../errors/timeout-error';
import { callSafely } from '../support/call-safely';
import { listOf, oneOf, problemsIn, rejectProblems, show, wholeNumber } from '../support/rules';
import { isCallerFault } from './caller-fault';
import type { Ending, JudgedCall, Judgement } from './judgement';
import { markedEnding } from './marked-ending';
import { askedBreak } from './retry-after';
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
    const ending = this.#endingOf(outcome, context);
    if (ending === 'cancellation') return this.#cancellation;
    if (ending === 'answer') return 'success';
    if (ending === 'trouble' || ending === 'timeout') return 'failure';
    // A method that calls itself meets its own refusal during the probe, and must be able to close.
    const refusal = outcome.type === 'error' && BrokenCircuitError.find(outcome.error);
    return refusal && refusal.circuit === context.name ? 'success' : 'ignore';
  }

  /** @internal The whole verdict: from `ignoreErrors`, else `shouldHandle`, else `classify`. Never throws. */
  judge(outcome: Outcome, call: JudgedCall): Judgement {
    let ending: Ending = outcome.type === 'error' ? 'trouble' : 'answer';
    let verdict = overruling(outcome, call);
    try {
      ending = this.#endingOf(outcome, call.context);
      verdict ??= checked(this.classify(outcome, call.context));
    } catch (error) {
      call.report(error);
      verdict ??= ending === 'trouble' || ending === 'timeout' ? 'failure' : 'success';
    }
    return {
      verdict,
      ending,
      allowsFallback: verdict === 'failure' || ending === 'refusal' || ending === 'local-fault',
      askedBreak:
        verdict === 'failure' && outcome.type === 'result'
          ? askedBreak(outcome.result as Response)
          : 0,
    };
  }

  #endingOf(outcome: Outcome, { signal }: CircuitContext): Ending {
    if (outcome.type === 'result') {
      const status = responseStatus(outcome.result);
      return status !== undefined && this.#isFailure(status) ? 'trouble' : 'answer';
    }
    const { error } = outcome;
    if (BrokenCircuitError.find(error)) return 'refusal';
    if (findCause(error, (link) => markedEnding(link) === 'local-fault')) return 'local-fault';
    if (error instanceof TimeoutError) return 'timeout';
    if (isCancellation(error, signal)) return 'cancellation';
    if (isCallerFault(error)) return 'never-asked';
    if (signal?.aborted || findCause(error, isTimeout)) return 'timeout';
    const status = errorStatus(error) ?? 0;
    return status < 400 || this.#isFailure(status) ? 'trouble' : 'answer';
  }

  #isFailure(status: number): boolean {
    return this.#statusCodes?.has(status) ?? (status >= 500 || status === 408 || status === 429);
  }
}

/** A verdict that `classify` is not asked for. */
function overruling(outcome: Outcome, call: JudgedCall): Verdict | undefined {
  const { context, settings, circuit } = call;
  const { ignoreErrors, shouldHandle } = settings;
  if (outcome.type === 'result' && !shouldHandle) return undefined;
  const ask = <Arg>(fn: (arg: Arg) => unknown, arg: Arg): unknown =>
    callSafely(fn, arg, (error) => {
      call.report(error);
    });
  const error = outcome.type === 'error' && outcome.error;
  if (error && ignoreErrors?.some((it) => ask((type) => error instanceof type, it)))
    return 'ignore';
  const answer = shouldHandle && ask((it) => shouldHandle(it, context), outcome);
  if (answer === 'ignore') return answer;
  if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  // `classify` knows circuits by name, and would take this for the circuit's own refusal.
  const refusal = BrokenCircuitError.find(error);
  return refusal?.circuit === context.name && refusal.isFromAnotherThan(circuit)
    ? 'ignore'
    : undefined;
}

function checked(verdict: unknown): Verdict {
  if (verdict === 'success' || verdict === 'failure' || verdict === 'ignore') return verdict;
  throw new TypeError(`classify() must return a verdict, got ${show(verdict)}`);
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
