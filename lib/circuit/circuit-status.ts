import type { PolicyStatus } from '../policy/policy-status';
import type { PolicyRules } from '../policy/sent-call';
import type { Trigger } from './command';
import type { Phase } from './phase';

/** A circuit's calls since it was made. They outlast a close. */
export interface CircuitTotals {
  success: number;
  failure: number;
  ignored: number;
  refused: number;
}

/** The calls that are waiting for an answer, a circuit's and its parts'. Times are milliseconds. */
export interface FlightStatus {
  readonly inFlight: number;
  /** How long the oldest has waited, and for how much of that no call has been answered. */
  readonly oldestCall: number;
  readonly silentFor: number;
}

/** All that the log, health checks, metrics, the fleet and `explain()` know of a circuit, as plain data. */
export interface CircuitStatus extends PolicyStatus, FlightStatus {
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
  /** The number of the latest call. */
  readonly calls: number;
  /** Those who wait for a probe's verdict. */
  readonly held: number;
}

/** A change of phase. */
export interface Transition extends Trigger {
  readonly before: CircuitStatus;
  readonly after: CircuitStatus;
}

export function emptyTotals(): CircuitTotals {
  return { success: 0, failure: 0, ignored: 0, refused: 0 };
}
