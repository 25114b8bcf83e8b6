import type { ProbeLease } from './probe-lease';

/** Where a circuit stands. An open circuit stays `'open'` past its break, until a call probes it. */
export type CircuitState = 'closed' | 'open' | 'half-open' | 'isolated';

/**
 * A state with the data that only it has. Every transition makes a new phase, and a permit counts
 * only while the phase that admitted it is current: that is what makes late results harmless.
 */
export type Phase = Closed | Open | HalfOpen | Isolated;

export interface Closed {
  readonly state: 'closed';
}

export interface Open {
  readonly state: 'open';
  failedProbes: number;
  /** When the break ends. */
  until: number;
}

export interface HalfOpen {
  readonly state: 'half-open';
  readonly failedProbes: number;
  readonly successes: number;
  /** The latest probe, which blocks the next until it is settled or expires. */
  lease?: ProbeLease;
}

export interface Isolated {
  readonly state: 'isolated';
  /** A control isolates the circuit again if it is evicted and comes back. Nothing else would. */
  readonly byControl: boolean;
}
