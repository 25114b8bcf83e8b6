import type { Call } from '../call/call';
import type { Break } from '../policy/breaks';
import type { OpenReason } from '../policy/policy-status';

/**
 * A state with the data that only it has. Every transition makes a new phase, and a call is evidence
 * only while the phase that admitted it is current: that is what makes late results harmless.
 */
export type Phase = Stopped | ({ readonly state: 'closed' } & Partial<Omit<Stopped, 'state'>>);

/** A break, the probes that follow it, or an isolation, which is a break without an end. */
export interface Stopped extends Break {
  readonly state: 'open' | 'half-open' | 'isolated';
  readonly reason: OpenReason;
  /** The reason in words. */
  readonly summary: string;
  /** When the break ends. */
  readonly until: number;
  readonly failedProbes: number;
  /** The breaks that have run their course. An early probe cuts one short. */
  readonly breaks: number;
  /** The probes that have passed since the break. */
  readonly successes?: number;
  /** The credentials that met a rate limit. What `Retry-After` added to the break binds no others. */
  readonly askedOf?: number;
  /** The fleet is in this outage too. Others may have seen a hang, so a cancelled probe proves nothing. */
  readonly isShared?: boolean;
  /** A control isolates the circuit again if it is evicted and comes back. Nothing else would. */
  readonly byControl?: boolean;
}

/** No transition leads back to this very phase, so new circuits can share it. */
export const NEW: Phase = { state: 'closed' };

export const ISOLATED: Stopped = {
  state: 'isolated',
  reason: 'manual',
  summary: 'It is isolated by hand, until close() is called.',
  duration: Infinity,
  until: Infinity,
  failedProbes: 0,
  breaks: 0,
};

/**
 * Why a circuit changed phase.
 *
 * - `call`: an admission or an outcome.
 * - `hand`: the circuit's own `isolate()`, `close()` or `open()`.
 * - `control`: a command of a `ManualControl`. `attachment`: joining one that is isolated.
 * - `fleet`: the evidence of other processes. `operator`: a command given in another process.
 * - `restore`: `restore()` or `reset()`, which users do not hear of.
 */
export type Cause = 'call' | 'hand' | 'control' | 'attachment' | 'fleet' | 'operator' | 'restore';

export function isByHand(cause: Cause): boolean {
  return cause !== 'call' && cause !== 'fleet';
}

export function halfOpened(open: Stopped, now: number): Stopped {
  const hasRunItsCourse = open.duration > 0 && leftOfBreak(open, now) === 0;
  return { ...open, state: 'half-open', breaks: open.breaks + (hasRunItsCourse ? 1 : 0) };
}

/** Whole milliseconds until a break is over for a call, or for any call if none is given. */
export function leftOfBreak(phase: Stopped, now: number, call?: Call): number {
  const { until, askedOf, askedFor = 0 } = phase;
  const isExempt = call && askedOf !== undefined && call.traits.credentials !== askedOf;
  return wholeMs(until - now - (isExempt ? askedFor : 0));
}

/** Rounds up, but not the last bits that subtracting two fractional times can leave. */
export function wholeMs(ms: number): number {
  return Math.max(0, Math.ceil(ms - 1e-4));
}
