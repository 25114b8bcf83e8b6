import { findCause } from '../errors/find-cause';
import { isObject } from '../support/values';

/** The latest call that failed with an error. Times are the number of calls begun until then. */
interface Sighting {
  readonly began: number;
  readonly ended: number;
  /** Calls that ran side by side have failed with it: it is a constant, or a driver's for its whole queue. */
  readonly isShared: boolean;
  hasReachedCaller: boolean;
}

const trails = new WeakMap<object, WeakMap<object, Sighting>>();
let callsBegun = 0;

/**
 * Tells an error that comes up from an inner call from one that separate calls share, without following
 * calls across `await`: an inner call begins after the outer one, and has rejected before that fails.
 */
export const errorTrail = {
  /** The time of a call that begins now. */
  begin: (): number => ++callsBegun,

  /** Whether `error`, or a cause of it, has counted for a call inside the one that `began` then. */
  comesFromWithin(circuit: object, began: number, error: unknown): boolean {
    return !!findCause(error, (link) => {
      const last = trails.get(circuit)?.get(link);
      return last && !last.isShared && isWithin(last, began);
    });
  },

  add(circuit: object, began: number, error: unknown): void {
    if (!isObject(error)) return;
    const trail = trails.get(circuit) ?? new WeakMap<object, Sighting>();
    const last = trail.get(error);
    const isShared = !!last && (last.isShared || (last.ended >= began && !isWithin(last, began)));
    const sighting = { began, ended: callsBegun, isShared, hasReachedCaller: false };
    trails.set(circuit, trail.set(error, sighting));
    void Promise.resolve().then(() => (sighting.hasReachedCaller = true));
  },
};

function isWithin(sighting: Sighting, began: number): boolean {
  return sighting.began > began && sighting.hasReachedCaller;
}
