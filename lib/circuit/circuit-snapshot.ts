import type { CircuitState } from '../options/attachments';
import { fixedBreak } from '../policy/breaks';
import type { HealthRecord, HealthView } from '../policy/health';
import type { OpenReason } from '../policy/policy';
import type { Phase } from './phase';

/** A circuit's calls since it was made. They outlast a close. */
export interface CircuitTotals {
  success: number;
  failure: number;
  ignored: number;
  refused: number;
}

/** A circuit at one moment, as plain JSON. */
export interface CircuitSnapshot {
  name: string;
  state: CircuitState;
  /** Whole milliseconds until a call may be admitted: 0 when one would be now, absent when isolated. */
  retryAfter?: number;
  /** Why calls were stopped. Absent when the circuit is closed. */
  reason?: OpenReason;
  /** The calls that may be in flight. Present only while a circuit that relapsed limits them. */
  limit?: number;
  /** The calls in the window. */
  calls: number;
  /** The failures in the window. */
  failures: number;
  totals: CircuitTotals;
  /** A description of the latest failure since the circuit last closed. */
  lastHandled?: string;
}

/** A circuit's snapshot, and what it needs to carry on elsewhere. */
export interface CircuitRecord extends CircuitSnapshot, HealthRecord {
  /** Failed probes since the circuit last closed. */
  halfOpenAttempts: number;
}

/** What a snapshot is made from. */
interface CircuitView {
  readonly name: string;
  readonly phase: Phase;
  readonly health: HealthView;
  readonly totals: Readonly<CircuitTotals>;
  readonly lastHandled: string | undefined;
  retryAfter(): number;
}

export function snapshotOf(circuit: CircuitView, limit: number | undefined): CircuitSnapshot {
  const { name, phase, health, totals, lastHandled } = circuit;
  return {
    name,
    state: phase.state,
    ...(phase.state !== 'isolated' && { retryAfter: circuit.retryAfter() }),
    ...(phase.state !== 'closed' && { reason: phase.reason }),
    ...(limit && { limit }),
    calls: health.evidence.window.calls,
    failures: health.evidence.window.failures,
    totals: { ...totals },
    ...(lastHandled !== undefined && { lastHandled }),
  };
}

export function emptyTotals(): CircuitTotals {
  return { success: 0, failure: 0, ignored: 0, refused: 0 };
}

/** The phase that a stored circuit carries on in. `savedAt` is on the clock that it will run on. */
export function storedPhase(record: CircuitRecord, savedAt: number): Phase {
  const { state, retryAfter = 0, reason = 'failures', halfOpenAttempts: failedProbes } = record;
  if (state === 'closed') return { state };
  if (state === 'isolated') return { state, reason: 'manual', byControl: false };
  // A probe in flight did not travel with the snapshot, so another is due.
  const until = savedAt + (state === 'open' ? retryAfter : 0);
  return { state: 'open', reason, failedProbes, until, break: fixedBreak(retryAfter) };
}
