import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { callSafely } from '../support/call-safely';
import { listOf, oneOf, problemsIn, rejectProblems, show, wholeNumber } from '../support/rules';
import { evidenceIn, findingOf } from './evidence';
import type { Finding } from './finding';
import { HEALTHY, type ErrorMatcher, type JudgedCall, type Judgement } from './judgement';
import { matchesError } from './matches-error';
import type { CircuitContext, Outcome, Verdict } from './outcome';
import { endingOf } from './recognise';
import { askedBreak } from './retry-after';
import { statusIn } from './status-of';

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
    const finding = findingOf(outcome, call.context);
    let verdict: Verdict;
    try {
      verdict =
        overruling(outcome, finding, call) ??
        (this.classify === builtInClassify
          ? this.#verdictOn(finding, outcome, call.context)
          : checked(this.classify(outcome, call.context)));
    } catch (error) {
      call.report(error);
      verdict = defaultClassifier.#verdictOn(finding, outcome, call.context);
    }
    const ending = endingOf(finding);
    if (verdict === 'success' && ending === 'answer') return HEALTHY;
    const wantsFallback = verdict === 'failure' || ending === 'refusal' || ending === 'local-fault';
    const allowsFallback = wantsFallback && finding !== 'control-flow';
    const evidence = verdict === 'failure' ? evidenceIn(outcome) : undefined;
    const status = evidence && typeof finding === 'number' ? finding : statusIn(evidence);
    return { verdict, ending, allowsFallback, askedBreak: askedBreak(evidence, status), status };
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

/** A verdict that `classify` is not asked for. */
function overruling(outcome: Outcome, finding: Finding, call: JudgedCall): Verdict | undefined {
  const { ignoreErrors, shouldHandle } = call.settings;
  if (!ignoreErrors && !shouldHandle && finding !== 'refusal') return undefined;
  const ask = (question: () => unknown): unknown => callSafely(question, 0, call.report.bind(call));
  const matches = (matcher: ErrorMatcher): boolean =>
    outcome.type === 'error' && ask(() => matchesError(matcher, outcome.error)) === true;
  if (ignoreErrors?.some(matches)) return 'ignore';
  const answer = ask(() => shouldHandle?.(outcome, call.context));
  if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  // `classify` knows circuits by name, and would take another's refusal for the circuit's own.
  const refusal = finding === 'refusal' ? refusalIn(outcome) : undefined;
  const isTwin = refusal?.circuit === call.context.name && refusal.isFromAnotherThan(call.circuit);
  return answer === 'ignore' || isTwin ? 'ignore' : undefined;
}

function refusalIn(outcome: Outcome): BrokenCircuitError | undefined {
  return BrokenCircuitError.find(evidenceIn(outcome));
}

function checked(verdict: unknown): Verdict {
  if (verdict === 'success' || verdict === 'failure' || verdict === 'ignore') return verdict;
  throw new TypeError(`classify() must return a verdict, got ${show(verdict)}`);
}
