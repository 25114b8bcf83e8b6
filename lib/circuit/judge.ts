import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import type { Settings } from '../options/settings';
import type { CircuitEvents } from './circuit-events';

/** The verdict of a caller's classifier on an outcome. */
export function judge(
  call: {
    machine: { host: { events: CircuitEvents } };
    settings: Settings;
    context: CircuitContext;
  },
  outcome: Outcome,
): Verdict {
  const { machine, settings, context } = call;
  const { ignoreErrors, shouldHandle } = settings.named;
  return settings.classifier.judge(outcome, {
    context,
    settings: { ignoreErrors, shouldHandle },
    circuit: machine,
    report: (error) => {
      machine.host.events.report(context, error);
    },
  }).verdict;
}
