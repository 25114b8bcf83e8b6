/** A source of time. Only the differences between its readings matter. */
export interface Clock {
  /** The time in milliseconds. */
  now(): number;
}

/** Looks `performance` up at each reading, because fake timers replace the global. */
export const monotonicClock: Clock = { now: () => performance.now() };
