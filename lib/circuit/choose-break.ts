import { fixedBreak, lengthened, nextBreak, type Break } from '../policy/breaks';
import { MAX_DURATION } from '../support/rules';
import type { CircuitEvents } from './circuit-events';
import type { CircuitStatus } from './circuit-status';
import type { Opening, Trigger } from './command';

/** The break that was commanded, else the user's generator's, else the policy's. None is over a day. */
export function chooseBreak(
  { ms, asked = 0 }: Opening,
  { settings: { named, rules }, context }: Trigger,
  status: CircuitStatus,
  halfOpenAttempts: number,
  events: CircuitEvents,
): Break {
  const { window, streak } = status;
  const generator = named.breakDurationGenerator;
  const given =
    ms ??
    (generator &&
      events.guard(context, generator, {
        failureRate: window.calls && window.failures / window.calls,
        failureCount: Math.max(window.failures, streak),
        halfOpenAttempts,
        context,
      }));
  const chosen =
    typeof given === 'number' && !Number.isNaN(given)
      ? fixedBreak(Math.min(Math.max(given, 0), MAX_DURATION))
      : nextBreak(rules, status);
  return lengthened(chosen, asked, rules, status);
}
