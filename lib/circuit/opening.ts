import { lengthened, nextBreak } from '../policy/breaks';
import type { OpenReason } from '../policy/policy-status';
import { MAX_DURATION } from '../support/rules';
import type { CircuitEvents } from './circuit-events';
import type { Change } from './circuit-status';
import { whyOpened } from './explanation';
import type { Stopped } from './phase';

type Order = { reason: OpenReason; ms: number | undefined };

/**
 * The phase that stops calls for a reason. Its break is `ms`, else the user's generator's, else the
 * policy's, and none is over a day.
 */
export function openPhase({ reason, ms }: Order, change: Change, events: CircuitEvents): Stopped {
  const { settings, context, call, judgement, before } = change;
  const { window, streak, outage, phase, now } = before;
  const failedProbes = (phase.failedProbes ?? 0) + (reason === 'probe' ? 1 : 0);
  const generate = (): unknown =>
    settings.named.breakDurationGenerator?.({
      failureRate: window.calls && window.failures / window.calls,
      failureCount: Math.max(window.failures, streak),
      halfOpenAttempts: failedProbes,
      context,
    });
  const given = ms ?? events.guard(context, generate);
  const own =
    typeof given === 'number' && !Number.isNaN(given)
      ? { duration: Math.min(Math.max(given, 0), MAX_DURATION) }
      : nextBreak(settings.rules, before);
  const chosen = lengthened(own, judgement?.askedBreak ?? 0, settings.rules, outage?.downFor);
  // The break after a probe that hangs began when that became overdue, though nobody looked.
  const since = reason === 'probe' && call?.isOverdue ? call.sentAt + call.latency.patience : now;
  return {
    state: 'open',
    reason,
    summary: whyOpened(reason, before, !!chosen.askedFor),
    ...chosen,
    until: Math.min(now, since) + chosen.duration,
    failedProbes,
    breaks: phase.breaks ?? 0,
    // A rate limit is its caller's own.
    askedOf: chosen.askedFor && judgement?.status === 429 ? call?.traits.credentials : undefined,
    isShared: reason === 'fleet',
  };
}
