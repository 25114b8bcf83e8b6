import type { CircuitContext } from '../classify/outcome';
import { MAX_DURATION } from '../support/rules';
import type { Settings } from '../options/settings';
import type { StateMachine } from './state-machine';

/** The length of a break, from the counts as they stand. It is at most a day, so none is for good. */
export function chooseBreak(
  { evidence, host }: StateMachine,
  settings: Settings,
  context: CircuitContext,
  halfOpenAttempts: number,
): number {
  const generator = settings.named.breakDurationGenerator;
  const { calls, failures } = evidence.window;
  const generated =
    generator &&
    host.events.guard(context, generator, {
      failureRate: calls && failures / calls,
      failureCount: Math.max(failures, evidence.streak),
      halfOpenAttempts,
      context,
    });
  return typeof generated === 'number' && !Number.isNaN(generated)
    ? Math.min(Math.max(generated, 0), MAX_DURATION)
    : settings.get('breakDuration');
}
