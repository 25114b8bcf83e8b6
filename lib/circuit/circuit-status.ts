import type { Call } from '../call/call';
import type { CircuitContext } from '../classify/outcome';
import type { CircuitState } from '../options/circuit-state-provider';
import type { Settings } from '../options/settings';
import type { PolicyStatus } from '../policy/policy-status';
import type { PolicyRules, Report } from '../policy/sent-call';
import type { Cause, Phase } from './phase';

/** A circuit's calls since it was made. They outlast a close. */
export type CircuitTotals = Record<'success' | 'failure' | 'ignored' | 'refused', number>;

/** A part of a dependency whose calls are stopped or limited. */
export interface PartSnapshot {
  /** The names of the traits that single it out, such as `['method', 'path']`. */
  part: readonly string[];
  state: CircuitState;
  /** Whole milliseconds until one of its calls may be admitted. */
  retryAfter: number;
  /** A description of its latest failure. */
  lastHandled?: string;
}

/** The calls that have come to a circuit and its parts. Times are milliseconds. */
export interface GateStatus {
  /** The number of the latest. */
  readonly calls: number;
  /** Those that wait for a probe's verdict, and those that wait for an answer. */
  readonly held: number;
  readonly inFlight: number;
  /** How long the oldest of these has waited, and for how much of that no call has been answered. */
  readonly oldestCall: number;
  readonly silentFor: number;
}

/** All that the log, health checks, metrics, the fleet and `explain()` know of a circuit, as plain data. */
export interface CircuitStatus extends PolicyStatus, GateStatus {
  readonly now: number;
  readonly phase: Phase;
  /** The rules of its latest caller. */
  readonly rules: PolicyRules;
  readonly isDryRun: boolean;
  /** Whole milliseconds until a call may be admitted: 0 if one would be now. */
  readonly retryAfter: number;
  /** The milliseconds until the next probe may go, of which a refusal may tell only a part. */
  readonly probeDueIn: number;
  readonly totals: Readonly<CircuitTotals>;
  readonly lastHandled: string | undefined;
}

/** What brings a transition about: a call, with its news if it has any, or something else. */
export type Trigger = Cause | ({ readonly call: Call } & Partial<Report<Call>>);

/** A transition that is about to be made: whose settings and callbacks apply, and what they are told. */
export interface Change extends Partial<Report<Call>> {
  readonly cause: Cause;
  readonly settings: Settings;
  readonly context: CircuitContext;
  readonly before: CircuitStatus;
}

export type Transition = Change & { readonly after: CircuitStatus };

/** What sets a dry run's events and snapshots apart. */
export function dryRunMark({ isDryRun }: { isDryRun: boolean }): { dryRun: true } | undefined {
  return isDryRun ? { dryRun: true } : undefined;
}

export function totalsOf(from: Partial<CircuitTotals> = {}): CircuitTotals {
  const { success = 0, failure = 0, ignored = 0, refused = 0 } = from;
  return { success, failure, ignored, refused };
}
