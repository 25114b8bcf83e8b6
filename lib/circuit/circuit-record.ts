import { Policy } from '../policy/policy';
import type { PolicyRecord } from '../policy/policy-status';
import type { WindowShape } from '../policy/sampling-window';
import type { CircuitSnapshot } from './circuit-snapshot';
import { ISOLATED, type Phase } from './phase';

/** A circuit's snapshot, and what it needs to carry on elsewhere. */
export interface CircuitRecord extends CircuitSnapshot, PolicyRecord {
  /** Failed probes since the circuit last closed. */
  halfOpenAttempts: number;
}

/** `savedAt` is when the record was true, on the clock of the circuit that carries on with it. */
export function storedPolicy(
  record: CircuitRecord | undefined,
  window: WindowShape,
  savedAt: number,
): Policy {
  if (!record) return new Policy({ window, streak: 0 }, savedAt);
  const { state, learnt } = record;
  // Whatever else the record says, the outage of a closed circuit is on probation, and so will end.
  const closedFor = state === 'closed' ? (learnt?.outage?.closedFor ?? 0) : undefined;
  const outage = learnt?.outage && { ...learnt.outage, closedFor };
  const policy = new Policy({ ...record, learnt: learnt && { ...learnt, outage } }, savedAt);
  if (!outage && state !== 'closed') policy.opened('failures', true, savedAt);
  return policy;
}

export function storedPhase(record: CircuitRecord | undefined, savedAt: number): Phase {
  if (!record || record.state === 'closed') return { state: 'closed' };
  const { state, retryAfter: duration = 0, reason = 'failures', halfOpenAttempts: breaks } = record;
  // A probe in flight did not travel with the snapshot, so another is due.
  const until = savedAt + (state === 'open' ? duration : 0);
  const summary = `It was open (${reason}) in the snapshot that it was restored from.`;
  const stop = { reason, summary, duration, until, failedProbes: breaks, breaks };
  return state === 'isolated' ? ISOLATED : { state: 'open', ...stop };
}
