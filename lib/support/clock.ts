/** A source of time. Only the differences between its readings matter. */
export interface Clock {
  /** The time in milliseconds. */
  now(): number;
  /** @internal A clock that timers do not follow says when it moves. Returns the function that ends that. */
  onAdvance?(listener: () => void): () => void;
}

/** Looks `performance` up at each reading, because fake timers replace the global. */
export const monotonicClock: Clock = { now: () => performance.now() };
