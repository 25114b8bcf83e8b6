import type { Traits } from '../parts/traits';
import type { Break } from '../policy/breaks';
import type { OpenReason } from '../policy/policy-status';

/**
 * A state with the data that only it has. Every transition makes a new phase, and a call is evidence
 * only while the phase that admitted it is current: that is what makes late results harmless.
 */
export type Phase = Closed | Open | HalfOpen | Isolated;

export interface Closed {
  readonly state: 'closed';
}

/** What an open circuit hands on to its probes. */
interface Stopped {
  readonly reason: OpenReason;
  /** The reason in words. */
  readonly summary: string;
  readonly failedProbes: number;
  /** The breaks that have run their course. An early probe cuts one short. */
  readonly breaks: number;
  /** The fleet is in this outage too. Others may have seen a hang, so a cancelled probe proves nothing. */
  readonly isShared?: boolean;
}

export interface Open extends Stopped {
  readonly state: 'open';
  /** When the break ends. */
  readonly until: number;
  readonly break: Break;
  /** The credentials that met a rate limit. What `Retry-After` added to the break binds no others. */
  readonly askedOf?: number;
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

/** Whether a probe has failed after a whole break, so that the trouble is more than a blip. */
export function isBorneOut(phase: Phase): boolean {
  return 'breaks' in phase && phase.breaks > (phase.state === 'open' ? 0 : 1);
}

export function halfOpened({ until, break: over, askedOf, ...why }: Open, now: number): HalfOpen {
  const breaks = why.breaks + (over.duration > 0 && wholeMs(until - now) === 0 ? 1 : 0);
  return { ...why, state: 'half-open', breaks, successes: 0 };
}

/** Whole milliseconds until a break is over for a call, or for any call if none is given. */
export function leftOfBreak(phase: Open, now: number, call?: { readonly traits: Traits }): number {
  const isExempt = call && phase.askedOf !== undefined && call.traits.credentials !== phase.askedOf;
  return wholeMs(phase.until - now - (isExempt ? (phase.break.askedFor ?? 0) : 0));
}

/** Rounds up, but not the last bits that subtracting two fractional times can leave. */
export function wholeMs(ms: number): number {
  return Math.max(0, Math.ceil(ms - 1e-4));
}
