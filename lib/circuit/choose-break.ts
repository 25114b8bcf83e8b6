import { fixedBreak, type Break } from '../policy/breaks';
import type { Health } from '../policy/health';
import { MAX_DURATION } from '../support/rules';
import type { CircuitEvents } from './circuit-events';
import type { Trigger } from './trigger';

/** The user's generator's break, else the policy's. It is at most a day, so none is for good. */
export function chooseBreak(
  { settings, context }: Trigger,
  halfOpenAttempts: number,
  health: Health,
  events: CircuitEvents,
  now: number,
): Break {
  health.evidence.expire(now);
  const { window, streak } = health.evidence;
  const generator = settings.named.breakDurationGenerator;
  const generated =
    generator &&
    events.guard(context, generator, {
      failureRate: window.calls && window.failures / window.calls,
      failureCount: Math.max(window.failures, streak),
      halfOpenAttempts,
      context,
    });
  return typeof generated === 'number' && !Number.isNaN(generated)
    ? fixedBreak(Math.min(Math.max(generated, 0), MAX_DURATION))
    : settings.policy.nextBreak(health, now);
}
