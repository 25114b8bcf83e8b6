// What a command to open comes to.
import { fixedBreak, lengthened, nextBreak, type Break } from '../policy/breaks';
import type { OpenReason } from '../policy/policy-status';
import { MAX_DURATION } from '../support/rules';
import type { CircuitEvents } from './circuit-events';
import type { CircuitStatus } from './circuit-status';
import type { Opening, Trigger } from './command';
import { failedProbesOf, type Open, type Phase } from './phase';
import { whyOpened } from './summary';

/** The break that was commanded, else the user's generator's, else the policy's. None is over a day. */
export function chooseBreak(
  { reason, ms, asked = 0 }: Opening,
  { settings: { named, rules }, context }: Trigger,
  status: CircuitStatus,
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
        halfOpenAttempts: failedProbesAfter(reason, status.phase),
        context,
      }));
  const chosen =
    typeof given === 'number' && !Number.isNaN(given)
      ? fixedBreak(Math.min(Math.max(given, 0), MAX_DURATION))
      : nextBreak(rules, status);
  return lengthened(chosen, asked, rules, status);
}

/** The phase that follows `before`. */
export function openPhase(opening: Opening, chosen: Break, before: CircuitStatus): Open {
  const { phase, now } = before;
  const { reason, askedOf, since = now } = opening;
  return {
    state: 'open',
    reason,
    summary: whyOpened(reason, before, !!chosen.askedFor),
    failedProbes: failedProbesAfter(reason, phase),
    breaks: 'breaks' in phase ? phase.breaks : 0,
    isShared: reason === 'fleet',
    until: Math.min(now, since) + chosen.duration,
    break: chosen,
    askedOf,
  };
}

function failedProbesAfter(reason: OpenReason, phase: Phase): number {
  return failedProbesOf(phase) + (reason === 'probe' ? 1 : 0);
}
