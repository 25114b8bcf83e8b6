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
  const { settings, context } = call;
  const { shouldHandle } = settings;
  if (outcome.type === 'error' && isIgnored(call, outcome.error)) return 'ignore';
  if (shouldHandle) {
    const answer = call.machine.host.events.guard(
      context,
      (it) => shouldHandle(it, context),
      outcome,
    );
    if (answer === 'ignore') return answer;
    if (typeof answer === 'boolean') return answer ? 'failure' : 'success';
  }
  if (outcome.type === 'error' && isNamesakesRefusal(call, outcome.error)) return 'ignore';
  return classify(settings.classifier, call, outcome);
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
    throw new TypeError(`classify() must return a verdict, got ${show(verdict)}`);
  } catch (error) {
    call.machine.host.events.report(call.context, error);
    if (classifier !== defaultClassifier) return classify(defaultClassifier, call, outcome);
    return outcome.type === 'error' ? 'failure' : 'success';
  }
}
