// Tells an error that comes up from an inner call from one that separate calls share, without following
// calls across `await`: an inner call begins after the outer one, and has rejected before that fails.
import type { CircuitGate } from '../circuit/circuit-gate';
import { findCause } from '../errors/find-cause';

/** The latest call that failed with an error. Times are the number of calls begun until then. */
interface Sighting {
  readonly began: number;
  readonly ended: number;
  /** Calls that ran side by side have failed with it: it is a constant, or a driver's for its whole queue. */
  readonly isShared: boolean;
  hasReachedCaller: boolean;
}

const trails = new WeakMap<CircuitGate, WeakMap<object, Sighting>>();

/** Whether `error`, or a cause of it, has counted for a call inside the one that `began` then. */
export function comesFromWithin(gate: CircuitGate, began: number, error: unknown): boolean {
  return !!findCause(error, (link) => {
    const last = trails.get(gate)?.get(link);
    return last && !last.isShared && isWithin(last, began);
  });
}

export function addToTrail(gate: CircuitGate, began: number, error: object): void {
  const trail = trails.get(gate) ?? new WeakMap<object, Sighting>();
  const last = trail.get(error);
  const isShared = !!last && (last.isShared || (last.ended >= began && !isWithin(last, began)));
  const sighting = { began, ended: gate.calls, isShared, hasReachedCaller: false };
  trails.set(gate, trail.set(error, sighting));
  void Promise.resolve().then(() => (sighting.hasReachedCaller = true));
}

function isWithin(sighting: Sighting, began: number): boolean {
  return sighting.began > began && sighting.hasReachedCaller;
}
