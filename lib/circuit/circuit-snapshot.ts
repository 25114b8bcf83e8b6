import type { CircuitState } from './phase';
import type { StateMachine } from './state-machine';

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
  /** The calls in the window. */
  calls: number;
  /** The failures in the window. */
  failures: number;
  totals: CircuitTotals;
  /** A description of the latest failure since the circuit last closed. */
  lastHandled?: string;
}

export function emptyTotals(): CircuitTotals {
  return { success: 0, failure: 0, ignored: 0, refused: 0 };
}

export function snapshotOf(machine: StateMachine): CircuitSnapshot {
  const { window, lastHandled } = machine.evidence;
  const { state } = machine.phase;
  window.expire(machine.now());
  return {
    name: machine.name,
    state,
    ...(state !== 'isolated' && {
      retryAfter: machine.retryAfter(),
    }),
    calls: window.calls,
    failures: window.failures,
    totals: { ...machine.totals },
    ...(lastHandled !== undefined && { lastHandled }),
  };
}
