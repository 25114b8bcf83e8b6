import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { checkOptions, listOf, oneOf, show, wholeNumber } from '../support/rules';
import type { Finding } from './finding';
import { matchesError, type ErrorMatcher } from './matches-error';
import { HEALTHY, type CircuitContext, type Judgement, type Outcome } from './outcome';
import type { Verdict } from './outcome';
import { endingOf, evidenceIn, findingOf } from './recognise';
import { askedBreak } from './retry-after';
import { statusIn } from './status-of';

/** What `new FailureClassifier()` takes. */
export interface FailureClassifierOptions {
  /** The HTTP statuses that are failures. Default: 408, 429, and 500 and up except 501 and 505. */
  statusCodes?: readonly number[];
  /** The verdict on a call that its caller cancelled. Default: `'success'`. */
  cancellation?: Verdict;
}

/** The options of a caller that have a say in a verdict. */
export interface JudgingOptions {
  /** `true` for a failure, `false` for a success, `'ignore'` for neither, `undefined` to ask the classifier. */
  shouldHandle?: (outcome: Outcome, context: CircuitContext) => boolean | 'ignore' | undefined;
  /** Errors that count as neither success nor failure, by class or by test. The layers' lists add up. */
  ignoreErrors?: readonly ErrorMatcher[];
  /** Describes a failure for `lastHandled`, snapshots and logs. Default: its class, code and status. */
  describeFailure?: (outcome: Outcome) => string;
}

/** The call that an outcome belongs to. */
export interface JudgedCall {
  readonly context: CircuitContext;
  readonly settings: { readonly named: JudgingOptions };
  /** Tells the circuit's own refusal from that of another circuit with the same name. */
  readonly gate: object;
  /** Calls a user's function. If it throws or rejects, that is reported and the result is `undefined`. */
  guard(call: () => unknown): unknown;
}

const VERDICT = oneOf('success', 'failure', 'ignore');
const RULES = { statusCodes: listOf(wholeNumber(100, 999)), cancellation: VERDICT };

/** Decides what an outcome says about the dependency. Subclass it, or pass it options. */
export class FailureClassifier {
  readonly #statusCodes: readonly number[] | undefined;
  readonly #cancellation: Verdict;

  constructor(options: FailureClassifierOptions = {}) {
    checkOptions(options, RULES);
    this.#statusCodes = options.statusCodes?.slice();
    this.#cancellation = options.cancellation ?? 'success';
  }

  /** The verdict on one call. */
  classify(outcome: Outcome, context: CircuitContext): Verdict {
    return this.#verdictOn(findingOf(outcome, context), outcome, context);
  }

  /** @internal The whole verdict: from `ignoreErrors`, else `shouldHandle`, else `classify`. Never throws. */
  judge(outcome: Outcome, call: JudgedCall): Judgement {
    const finding = findingOf(outcome, call.context);
    const isReplaced = this.classify !== builtInClassify;
    const verdict =
      overruling(outcome, finding, call) ??
      (isReplaced ? this.#askClassify(outcome, call) : undefined) ??
      (isReplaced ? defaultClassifier : this).#verdictOn(finding, outcome, call.context);
    const ending = endingOf(finding);
    if (verdict === 'success' && ending === 'answer') return HEALTHY;
    const wantsFallback = verdict === 'failure' || ending === 'refusal' || ending === 'local-fault';
    const allowsFallback = wantsFallback && finding !== 'control-flow';
    const evidence = verdict === 'failure' ? evidenceIn(outcome) : undefined;
    const status = evidence && typeof finding === 'number' ? finding : statusIn(evidence);
    return { verdict, ending, allowsFallback, askedBreak: askedBreak(evidence, status), status };
  }

  #askClassify(outcome: Outcome, call: JudgedCall): Verdict | undefined {
    return call.guard(() => {
      const verdict = this.classify(outcome, call.context);
      if (VERDICT[0](verdict)) return verdict;
      throw new TypeError(`classify() must return a verdict, got ${show(verdict)}`);
    }) as Verdict | undefined;
  }

  #verdictOn(finding: Finding, outcome: Outcome, context: CircuitContext): Verdict {
    if (this.#statusCodes && typeof finding === 'number') {
      return this.#statusCodes.includes(finding) ? 'failure' : 'success';
    }
    const ending = endingOf(finding);
    if (ending === 'answer') return 'success';
    if (ending === 'trouble' || ending === 'timeout') return 'failure';
    if (ending === 'cancellation') return this.#cancellation;
    // A method that calls itself meets its own refusal during the probe, and must be able to close.
    return finding === 'refusal' && namesakeIn(outcome, context) ? 'success' : 'ignore';
  }
}

/** Unless `classify` has been replaced, `judge` need not have it examine the outcome again. */
const builtInClassify: unknown = Reflect.get(FailureClassifier.prototype, 'classify');

/** The classifier of a circuit that names none. */
export const defaultClassifier = new FailureClassifier();

/** A verdict that `classify` is not asked for. */
function overruling(outcome: Outcome, finding: Finding, call: JudgedCall): Verdict | undefined {
  const { ignoreErrors, shouldHandle } = call.settings.named;
  const matches = (matcher: ErrorMatcher): boolean =>
    outcome.type === 'error' && call.guard(() => matchesError(matcher, outcome.error)) === true;
  if (ignoreErrors?.some(matches)) return 'ignore';
  const answer = shouldHandle && call.guard(() => shouldHandle(outcome, call.context));
  if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  // `classify` knows circuits by name, and would take another's refusal for the circuit's own.
  const issuer = finding === 'refusal' && namesakeIn(outcome, call.context)?.issuer?.gate;
  return answer === 'ignore' || (issuer && issuer !== call.gate) ? 'ignore' : undefined;
}

/** The refusal that an outcome is, if that is from a circuit with the name of the call's. */
function namesakeIn(outcome: Outcome, { name }: CircuitContext): BrokenCircuitError | undefined {
  const refusal = BrokenCircuitError.find(evidenceIn(outcome));
  return refusal?.circuit === name ? refusal : undefined;
}
