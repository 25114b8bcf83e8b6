// A circuit as plain JSON: what users are shown of it, and what carries it over to another process.
import type { CircuitState } from '../options/circuit-state-provider';
import { Policy } from '../policy/policy';
import type { OpenReason, PolicyRecord } from '../policy/policy-status';
import { dryRunMark, type CircuitStatus, type CircuitTotals } from './circuit-status';
import type { PartSnapshot } from './circuit-status';
import { ISOLATED, type Phase } from './phase';

/** A circuit at one moment, as plain JSON. */
export interface CircuitSnapshot {
  name: string;
  state: CircuitState;
  /** Whole milliseconds until a call may be admitted: 0 when one would be now, absent when isolated. */
  retryAfter?: number;
  /** Why calls were stopped. Absent when the circuit is closed. */
  reason?: OpenReason;
  /** The calls that may be in flight. Present only while a circuit limits them. */
  limit?: number;
  /** The calls in the window. */
  calls: number;
  /** The failures in the window. */
  failures: number;
  totals: CircuitTotals;
  /** A description of the latest failure since the circuit last closed. */
  lastHandled?: string;
  /** Present while there are any. `restore()` leaves them to be found again. */
  parts?: PartSnapshot[];
  /** Set under `observeOnly`, where no call is really stopped. */
  dryRun?: true;
}

type Named = { name: string; parts: PartSnapshot[] };

export function snapshotOf({ name, parts }: Named, status: CircuitStatus): CircuitSnapshot {
  const { phase, retryAfter, limit, window, totals, lastHandled } = status;
  return {
    name,
    state: phase.state,
    ...(phase.state !== 'isolated' && { retryAfter }),
    ...(phase.reason && { reason: phase.reason }),
    ...(limit && { limit }),
    calls: window.calls,
    failures: window.failures,
    totals,
    ...(lastHandled !== undefined && { lastHandled }),
    ...(parts.length > 0 && { parts }),
    ...dryRunMark(status),
  };
}

/** A circuit's snapshot, and what it needs to carry on elsewhere. */
export interface CircuitRecord extends CircuitSnapshot, PolicyRecord {
  /** Failed probes since the circuit last closed. */
  halfOpenAttempts: number;
}

/** `savedAt` is when the record was true, on the clock of the circuit that carries on with it. */
export function storedPolicy(record: CircuitRecord, savedAt: number): Policy {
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
