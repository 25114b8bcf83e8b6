import { scatter } from '../policy/breaks';
import type { Health } from '../policy/health';
import type { Policy } from '../policy/policy';
import type { Phase } from './phase';
import type { ProbeLease } from './probe-lease';

/** Where a circuit stands, as far as admitting a call goes. */
export interface Standing {
  readonly phase: Phase;
  readonly health: Health;
  readonly lease: ProbeLease | undefined;
}

/** Whole milliseconds until a call of `kind` may be admitted: 0 if it would be now. It changes nothing. */
export function timeToAdmission(
  { phase, health, lease }: Standing,
  policy: Policy,
  now: number,
  kind = 0,
): number {
  switch (phase.state) {
    case 'closed':
      return wholeMs(policy.waitForRoom(health, now));
    case 'open':
      return wholeMs(phase.until + policy.waitPastBreak(health, phase.break, kind) - now);
    case 'half-open':
      return wholeMs(
        Math.min(lease?.blocksFor(policy.waitPastLease(health, kind)) ?? 0, policy.probeRetryAfter),
      );
    case 'isolated':
      return Infinity;
  }
}

/** The `retryAfter` of a circuit's `nth` refusal, with `wait` to go. */
export function scatteredWait(wait: number, phase: Phase, nth: number): number {
  return phase.state === 'open' ? wait + Math.floor(phase.break.spread * scatter(nth)) : wait;
}

/** Rounds up, but not the last bits that subtracting two fractional times can leave. */
function wholeMs(ms: number): number {
  return Math.max(0, Math.ceil(ms - 1e-4));
}
