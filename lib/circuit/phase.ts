import type { Break } from '../policy/breaks';
import type { OpenReason } from '../policy/policy';

/**
 * A state with the data that only it has. Every transition makes a new phase, and a permit counts
 * only while the phase that admitted it is current: that is what makes late results harmless.
 */
export type Phase = Closed | Open | HalfOpen | Isolated;

export interface Closed {
  readonly state: 'closed';
}

/** What an open circuit hands on to its probes. */
interface Stopped {
  readonly reason: OpenReason;
  readonly failedProbes: number;
  /** The phase whose calls seemed to hang. If one of them is answered after all, they did not. */
  readonly hung?: Phase;
  /** The fleet is in this outage too. Others may have seen a hang, so a cancelled probe proves nothing. */
  readonly isShared?: boolean;
}

export interface Open extends Stopped {
  readonly state: 'open';
  /** When the break ends. */
  readonly until: number;
  readonly break: Break;
}

export interface HalfOpen extends Stopped {
  readonly state: 'half-open';
  readonly successes: number;
}

export interface Isolated {
  readonly state: 'isolated';
  readonly reason: 'manual';
  /** A control isolates the circuit again if it is evicted and comes back. Nothing else would. */
  readonly byControl: boolean;
}

export function failedProbesOf(phase: Phase): number {
  return 'failedProbes' in phase ? phase.failedProbes : 0;
}

export function isSharedOutage(phase: Phase): boolean {
  return 'isShared' in phase && phase.isShared === true;
}
