// What users are shown of a circuit.
import type { CircuitState } from '../options/circuit-state-provider';
import type { OpenReason } from '../policy/policy-status';
import type { CircuitStatus, CircuitTotals } from './circuit-status';
import { dryRunMark, type DryRunTotals } from './dry-run';
import { summarise } from './summary';

/** A part of a dependency whose calls are stopped or limited. */
export interface PartSnapshot {
  /** The names of the traits that single it out, such as `['method', 'path']`. */
  part: readonly string[];
  state: CircuitState;
  /** Whole milliseconds until one of its calls may be admitted. */
  retryAfter: number;
  /** A description of its latest failure. */
  lastHandled?: string;
}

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

/** What `explain()` gives. Times are milliseconds. */
export interface CircuitExplanation {
  /** A sentence or two on why the circuit is open, or why it is not although calls fail or wait. */
  summary: string;
  /** The calls that are waiting for an answer. */
  inFlight: number;
  /** How long the oldest of them has waited: 0 if there is none. */
  oldestCall: number;
  /** How long a typical success takes: 0 before the first. */
  usualLatency: number;
  /** How long a call may go unanswered before that counts as a failure. Each route also has its own. */
  patience: number;
  parts: PartSnapshot[];
  /** Under `observeOnly`: how the calls that would have been refused really ended. */
  dryRun?: DryRunTotals;
}

export function snapshotOf(
  name: string,
  status: CircuitStatus,
  parts: PartSnapshot[],
): CircuitSnapshot {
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

export function explanationOf(
  status: CircuitStatus,
  parts: PartSnapshot[],
  hasFlakyPart: boolean,
  dryRun?: DryRunTotals,
): CircuitExplanation {
  const { inFlight, usualLatency, isDryRun } = status;
  const summary = `${isDryRun ? 'Dry run: ' : ''}${summarise(status, parts, hasFlakyPart)}`;
  const [oldestCall, patience] = [status.oldestCall, status.patience].map(Math.round);
  return {
    summary,
    inFlight,
    oldestCall,
    usualLatency,
    patience,
    parts,
    ...(dryRun && { dryRun }),
  };
}
