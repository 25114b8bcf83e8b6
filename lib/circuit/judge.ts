import { defaultClassifier, type FailureClassifier } from '../classify/failure-classifier';
import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import { show } from '../options/rules';
import type { Settings } from '../options/settings';
import type { CircuitEvents } from './circuit-events';

/** A call under judgement. `machine` is whatever admitted it, and `host.events` hears of broken judges. */
export interface Defendant {
  readonly machine: { readonly host: { readonly events: CircuitEvents } };
  readonly settings: Settings;
  readonly context: CircuitContext;
}

/** The verdict on an outcome: from `ignoreErrors`, else `shouldHandle`, else the classifier. */
export function judge(call: Defendant, outcome: Outcome): Verdict {
  const { settings } = call;
  const mayOverrule = outcome.type === 'error' || settings.shouldHandle !== undefined;
  return (mayOverrule && overrule(call, outcome)) || classify(settings.classifier, call, outcome);
}

/** A verdict that the classifier is not asked for. */
function overrule(call: Defendant, outcome: Outcome): Verdict | undefined {
  const { machine, settings, context } = call;
  const { shouldHandle } = settings;
  if (outcome.type === 'error' && isIgnored(call, outcome.error)) return 'ignore';
  const answer =
    shouldHandle && machine.host.events.guard(context, (it) => shouldHandle(it, context), outcome);
  if (answer === 'ignore') return answer;
  if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  return outcome.type === 'error' && isNamesakesRefusal(call, outcome.error) ? 'ignore' : undefined;
}

/** `instanceof` can run users' code, through `Symbol.hasInstance` or a proxy. */
function isIgnored({ machine, settings, context }: Defendant, error: unknown): boolean {
  const isInstance = (errorClass: abstract new () => unknown): boolean =>
    error instanceof errorClass;
  const { events } = machine.host;
  return settings.named.ignoreErrors?.some((it) => events.guard(context, isInstance, it)) ?? false;
}

/** A classifier knows circuits by name, and would take this for the circuit's own refusal. */
function isNamesakesRefusal({ machine, context }: Defendant, error: unknown): boolean {
  const refusal = BrokenCircuitError.find(error);
  return refusal?.circuit === context.name && refusal.isFromAnotherThan(machine);
}

function classify(classifier: FailureClassifier, call: Defendant, outcome: Outcome): Verdict {
  try {
    const verdict: unknown = classifier.classify(outcome, call.context);
    if (verdict === 'success' || verdict === 'failure' || verdict === 'ignore') return verdict;
    throw notAVerdict(verdict);
  } catch (error) {
    return classifyAgain(classifier, call, outcome, error);
  }
}

function notAVerdict(value: unknown): TypeError {
  return new TypeError(`classify() must return a verdict, got ${show(value)}`);
}

function classifyAgain(
  broken: FailureClassifier,
  call: Defendant,
  outcome: Outcome,
  error: unknown,
): Verdict {
  call.machine.host.events.report(call.context, error);
  if (broken !== defaultClassifier) return classify(defaultClassifier, call, outcome);
  return outcome.type === 'error' ? 'failure' : 'success';
}
