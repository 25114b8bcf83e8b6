import { emptyTotals, snapshotOf, type CircuitSnapshot } from '../circuit/circuit-snapshot';
import type { Phase } from '../circuit/phase';
import { restoreWindow, type WindowRecord } from '../circuit/sampling-window';
import type { StateMachine } from '../circuit/state-machine';
import { enter, failedProbes } from '../circuit/transitions';
import type { Slot } from './slot';

/** A circuit as a registry stores it: its snapshot, and what it needs to carry on elsewhere. */
export interface StoredCircuit extends CircuitSnapshot {
  /** The wall-clock time of the snapshot, in milliseconds since the epoch. */
  takenAt: number;
  /** Failures since the latest success. */
  streak: number;
  /** Failed probes since the circuit last closed. */
  halfOpenAttempts: number;
  /** Whether the circuit is exempt from eviction. */
  kept: boolean;
  /** The window, bucket by bucket or call by call. */
  window: WindowRecord;
}

/** A registry's circuits as plain JSON, for `restore()`. Options are not part of it. */
export interface RegistrySnapshot {
  version: 1;
  circuits: StoredCircuit[];
}

export function saveCircuit({ machine, kept }: Slot, takenAt: number): StoredCircuit {
  return {
    ...snapshotOf(machine),
    takenAt,
    streak: machine.evidence.streak,
    halfOpenAttempts: failedProbes(machine.phase),
    kept,
    window: machine.evidence.window.save(machine.now()),
  };
}

/** Puts a circuit where a stored one stood, less the time that has passed. */
export function restoreCircuit(machine: StateMachine, stored: StoredCircuit): void {
  const { evidence, phase } = machine;
  const savedAt = machine.now() - Math.max(0, Date.now() - stored.takenAt);
  const heldByControl = phase.state === 'isolated' && phase.byControl;
  replace(machine, heldByControl ? phase : storedPhase(stored, savedAt), () => {
    const { success, failure, ignored, refused } = stored.totals;
    machine.totals = { success, failure, ignored, refused };
    evidence.window = restoreWindow(stored.window, savedAt);
    evidence.streak = stored.streak;
    evidence.lastHandled = stored.lastHandled;
  });
}

/** Makes a circuit as new. */
export function resetCircuit(machine: StateMachine): void {
  replace(machine, { state: 'closed' }, () => {
    machine.totals = emptyTotals();
    machine.evidence.clear();
    machine.setup.dropClaims();
  });
}

function replace(machine: StateMachine, phase: Phase, replaceCounts: () => void): void {
  for (const observer of machine.host.observers) observer.replacing?.(machine);
  replaceCounts();
  enter(machine, phase, 'restore');
  // The client that gave a stored window its shape may not exist yet, so the next caller checks it.
  machine.setup.invalidate();
}

function storedPhase(
  { state, retryAfter = 0, halfOpenAttempts }: StoredCircuit,
  savedAt: number,
): Phase {
  if (state === 'closed') return { state };
  if (state === 'isolated') return { state, byControl: false };
  // A probe in flight did not travel with the snapshot, so another is due.
  const until = savedAt + (state === 'open' ? retryAfter : 0);
  return { state: 'open', failedProbes: halfOpenAttempts, until };
}
