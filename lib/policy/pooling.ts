import type { HealthView } from './health';
import type { Policy } from './policy';
import { BLIP, QUIET, type Run } from './trip-rules';

/** A streak that a circuit's earlier failures would bring about more often than this is no news. */
const BY_CHANCE = 0.01;

/** One process's failures in a row, as others may count them. */
export interface PooledRun extends Run {
  /** They have not yet outlasted a blip. */
  readonly brief?: boolean;
}

/** A circuit's run. It has no streak while the policy puts the failures down to one kind of call, or a rate limit. */
export function runOf(policy: Policy, health: HealthView, now: number): PooledRun {
  const { streak, streakSince, failingSince, window } = health.evidence;
  if (!policy.tunesOpening) return { streak, calls: window.calls };
  const isExplained =
    health.outage?.isTolerated(now) || health.kinds?.haveSparedOne(failingSince, now, streak > 1);
  const brief = now - streakSince < BLIP + health.latencyOf(0).usual;
  return { streak: isExplained ? 0 : streak, calls: window.calls, brief };
}

/** Whether a circuit's streak stands out from its everyday failures. A single one never does. */
export function standsOut({ evidence: { streak, window } }: HealthView): boolean {
  if (streak < 2) return false;
  const earlier = window.failures - streak;
  return earlier <= 0 || (earlier / (window.calls - streak)) ** streak < BY_CHANCE;
}

/** Whether a call has waited long enough to bear out a hang that others report. */
export function isKeptWaiting(policy: Policy, health: HealthView, now: number): boolean {
  return health.silentFor(now) >= policy.patience(health, { kind: 0 }) / 4;
}

/** Whether these runs would open an average one of their circuits, if it had seen them all. */
export function showOutage(policy: Policy, runs: readonly PooledRun[]): boolean {
  const streak = runs.reduce((sum, run) => sum + run.streak, 0);
  const earlier = runs.reduce((sum, run) => sum + Math.max(0, run.calls - run.streak), 0);
  if (earlier >= QUIET && runs.every((run) => run.brief)) return false;
  return policy.showsOutage({ streak, calls: streak + earlier / runs.length });
}
