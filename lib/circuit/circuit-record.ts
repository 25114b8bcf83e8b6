import { fixedBreak } from '../policy/breaks';
import { Policy } from '../policy/policy';
import type { PolicyRecord } from '../policy/policy-status';
import type { WindowShape } from '../policy/sampling-window';
import type { CircuitSnapshot } from './circuit-snapshot';
import { emptyTotals, type CircuitStatus, type CircuitTotals } from './circuit-status';
import type { Phase } from './phase';

/** A circuit's snapshot, and what it needs to carry on elsewhere. */
export interface CircuitRecord extends CircuitSnapshot, PolicyRecord {
  /** Failed probes since the circuit last closed. */
  halfOpenAttempts: number;
}

/** What a circuit carries on with: a record's state, or else a new circuit's. `savedAt` is on its own clock. */
export function restored(
  record: CircuitRecord | undefined,
  { phase }: CircuitStatus,
  window: WindowShape,
  savedAt: number,
): { phase: Phase; policy: Policy; totals: CircuitTotals } {
  if (!record) {
    const policy = new Policy({ window, streak: 0 }, savedAt);
    return { phase: { state: 'closed' }, policy, totals: emptyTotals() };
  }
  const { state, learnt } = record;
  const { success, failure, ignored, refused } = record.totals;
  // Whatever else the record says, the outage of a closed circuit is on probation, and so will end.
  const closedFor = state === 'closed' ? (learnt?.outage?.closedFor ?? 0) : undefined;
  const outage = learnt?.outage && { ...learnt.outage, closedFor };
  const policy = new Policy({ ...record, learnt: learnt && { ...learnt, outage } }, savedAt);
  if (!outage && state !== 'closed') policy.opened('failures', true, savedAt);
  return {
    phase: phase.state === 'isolated' && phase.byControl ? phase : storedPhase(record, savedAt),
    policy,
    totals: { success, failure, ignored, refused },
  };
}

function storedPhase(record: CircuitRecord, savedAt: number): Phase {
  const { state, retryAfter = 0, reason = 'failures', halfOpenAttempts: failedProbes } = record;
  if (state === 'closed') return { state };
  if (state === 'isolated') return { state, reason: 'manual', byControl: false };
  // A probe in flight did not travel with the snapshot, so another is due.
  const until = savedAt + (state === 'open' ? retryAfter : 0);
  const summary = `It was open (${reason}) in the snapshot that it was restored from.`;
  return {
    state: 'open',
    reason,
    summary,
    failedProbes,
    breaks: failedProbes,
    until,
    break: fixedBreak(retryAfter),
  };
}
