import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { callSafely } from '../support/call-safely';
import { listOf, oneOf, problemsIn, rejectProblems, show, wholeNumber } from '../support/rules';
import type { Finding } from './finding';
import { HEALTHY, type JudgedCall, type Judgement } from './judgement';
import { matchesError } from './matches-error';
import type { CircuitContext, Outcome, Verdict } from './outcome';
import { endingOf, recognise } from './recognise';
import { askedBreak } from './retry-after';
import { responseStatus } from './status-of';

/** What `new FailureClassifier()` takes. */
export interface FailureClassifierOptions {
  /** The HTTP statuses that are failures. Default: 408, 429, and 500 and up except 501 and 505. */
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
    return this.#verdictOn(findingOf(outcome, context), outcome, context);
  }

  /** @internal The whole verdict: from `ignoreErrors`, else `shouldHandle`, else `classify`. Never throws. */
  judge(outcome: Outcome, call: JudgedCall): Judgement {
    let finding: Finding = outcome.type === 'error' ? 'trouble' : 'answer';
    let verdict: Verdict | undefined;
    let asked = 0;
    try {
      finding = findingOf(outcome, call.context);
    } catch (error) {
      call.report(error);
    }
    try {
      verdict =
        overruling(outcome, finding, call) ??
        (this.classify === builtInClassify
          ? this.#verdictOn(finding, outcome, call.context)
          : checked(this.classify(outcome, call.context)));
      if (verdict === 'failure' && typeof finding === 'number') {
        asked = askedBreak(outcome.type === 'error' ? outcome.error : outcome.result);
      }
    } catch (error) {
      call.report(error);
      verdict ??= defaultClassifier.#verdictOn(finding, outcome, call.context);
    }
    const ending = endingOf(finding);
    if (verdict === 'success' && ending === 'answer') return HEALTHY;
    const wantsFallback = verdict === 'failure' || ending === 'refusal' || ending === 'local-fault';
    const allowsFallback = wantsFallback && finding !== 'control-flow';
    const status = verdict === 'failure' && typeof finding === 'number' ? finding : undefined;
    return { verdict, ending, allowsFallback, askedBreak: asked, status };
  }

  #verdictOn(finding: Finding, outcome: Outcome, context: CircuitContext): Verdict {
    if (this.#statusCodes && typeof finding === 'number') {
      return this.#statusCodes.has(finding) ? 'failure' : 'success';
    }
    const ending = endingOf(finding);
    if (ending === 'answer') return 'success';
    if (ending === 'trouble' || ending === 'timeout') return 'failure';
    if (ending === 'cancellation') return this.#cancellation;
    // A method that calls itself meets its own refusal during the probe, and must be able to close.
    const isOwnRefusal = ending === 'refusal' && refusalIn(outcome)?.circuit === context.name;
    return isOwnRefusal ? 'success' : 'ignore';
  }
}

/** Unless `classify` has been replaced, `judge` need not have it examine the outcome again. */
const builtInClassify: unknown = Reflect.get(FailureClassifier.prototype, 'classify');

/** The classifier of a circuit that names none. */
export const defaultClassifier = new FailureClassifier();

function findingOf(outcome: Outcome, context: CircuitContext): Finding {
  if (outcome.type === 'error') return recognise(outcome.error, context.signal);
  const status = responseStatus(outcome.result);
  return status === 503 && BrokenCircuitError.of(outcome.result) ? 'refusal' : (status ?? 'answer');
}

/** A verdict that `classify` is not asked for. */
function overruling(outcome: Outcome, finding: Finding, call: JudgedCall): Verdict | undefined {
  const { ignoreErrors, shouldHandle } = call.settings;
  const chosen =
    shouldHandle || (ignoreErrors && outcome.type === 'error')
      ? chosenByOptions(outcome, call)
      : undefined;
  if (chosen || finding !== 'refusal') return chosen;
  // `classify` knows circuits by name, and would take this for the circuit's own refusal.
  const refusal = refusalIn(outcome);
  return refusal?.circuit === call.context.name && refusal.isFromAnotherThan(call.circuit)
    ? 'ignore'
    : undefined;
}

function chosenByOptions(outcome: Outcome, call: JudgedCall): Verdict | undefined {
  const { ignoreErrors, shouldHandle } = call.settings;
  const ask = (question: () => unknown): unknown =>
    callSafely(question, undefined, (error) => {
      call.report(error);
    });
  const isIgnored =
    outcome.type === 'error' &&
    ignoreErrors?.some((matcher) => ask(() => matchesError(matcher, outcome.error)) === true);
  const answer = isIgnored ? 'ignore' : ask(() => shouldHandle?.(outcome, call.context));
  if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  return answer === 'ignore' ? answer : undefined;
}

function refusalIn(outcome: Outcome): BrokenCircuitError | undefined {
  return BrokenCircuitError.find(outcome.type === 'error' ? outcome.error : outcome.result);
}

function checked(verdict: unknown): Verdict {
  if (verdict === 'success' || verdict === 'failure' || verdict === 'ignore') return verdict;
  throw new TypeError(`classify() must return a verdict, got ${show(verdict)}`);
}
