// What a fleet makes of its circuits' failures.
import type { CircuitStatus } from '../circuit/circuit-status';
import type { PolicyRules } from '../policy/sent-call';
import type { Run } from '../policy/trip-rules';
import { BLIP, QUIET } from '../policy/tuning';

/** A streak that a circuit's earlier failures would bring about more often than this is not worth a report. */
const BY_CHANCE = 0.01;

/** One process's failures in a row, as others may count them. */
export interface PooledRun extends Run {
  /** They have not yet outlasted a blip. */
  readonly brief?: boolean;
}

/** A circuit's run. It has no streak while the policy puts the failures down to a rate limit. */
export function runOf(status: CircuitStatus): PooledRun {
  const { streak, streakFor, usualLatency, window, outage, rules } = status;
  if (!rules.tunesOpening) return { streak, calls: window.calls };
  const brief = streakFor < BLIP + usualLatency;
  return { streak: outage?.isTolerated ? 0 : streak, calls: window.calls, brief };
}

/** Whether a circuit's streak stands out from its everyday failures. A single one never does. */
export function standsOut({ streak, window }: CircuitStatus): boolean {
  if (streak < 2) return false;
  const earlier = window.failures - streak;
  return earlier <= 0 || (earlier / (window.calls - streak)) ** streak < BY_CHANCE;
}

/** Whether these runs would open an average one of their circuits, if it had seen them all. Ratios are not pooled. */
export function showOutage({ tripRules }: PolicyRules, runs: readonly PooledRun[]): boolean {
  const streak = runs.reduce((sum, run) => sum + run.streak, 0);
  const earlier = runs.reduce((sum, run) => sum + Math.max(0, run.calls - run.streak), 0);
  if (earlier >= QUIET && runs.every((run) => run.brief)) return false;
  const run = { streak, calls: streak + earlier / runs.length };
  return tripRules.some((rule) => rule.reason === 'failures' && rule.isMetBy(run));
}
