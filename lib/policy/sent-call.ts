import type { Judgement, Outcome } from '../classify/outcome';
import type { Latency } from './latency';
import type { TripRule } from './trip-rules';

/** What a caller's options make of the policy. */
export interface PolicyRules {
  readonly tripRules: readonly TripRule[];
  /** Whether it chooses when to open, and so rides out blips and rate limits, and finds parts. */
  readonly tunesOpening: boolean;
  /** Whether it chooses its own breaks, and how calls come back after one. */
  readonly tunesBreaks: boolean;
  /** The break when it does not. */
  readonly fixedBreak: number;
  /** Whether calls that go unanswered for longer than usual are failures. */
  readonly seesHangs: boolean;
  /** The milliseconds after which a call is a failure, if that is fixed. */
  readonly slowAfter: number | undefined;
  readonly maxRetryAfter: number;
  /** Whether `Retry-After` is obeyed at once, and not only up to the outage's age. */
  readonly obeysRetryAfter: boolean;
  readonly probeTimeout: number;
}

/** What a policy may know of a call. */
export interface SentCall {
  readonly rules: PolicyRules;
  /** That of its route, or else of its circuit. */
  readonly latency: Latency;
  /** When its latest attempt went out, and how long that waited for its end. */
  readonly sentAt: number;
  readonly waited: number;
  readonly isWaiting: boolean;
  /** Whether its length means anything. A permit from `acquire()` may last any time. */
  readonly isTimed: boolean;
  /** Whether it was answered before an earlier call on its route. Known only while that matters. */
  readonly hasOvertaken: boolean;
  /** Whether it has been held against the dependency for want of an answer. */
  readonly isOverdue: boolean;
  readonly isStreaming: boolean;
  /** Whether it has timed out, and nothing but its caller's impatience may be behind that. */
  readonly mayBeImpatient: boolean;
}

/** Why a call may probe before the break is over: it is `unlike` those that fail, or a user's `gesture` caused it. */
export type Haste = 'unlike' | 'gesture';

/** A report's call was admitted in the circuit's present phase, closed or as a `probe`, or in a `past` one. */
export type Standing = 'closed' | 'probe' | 'past';

/** The calls to a dependency that wait for an answer. */
export interface Flight {
  readonly waiting: number;
  /** When the dependency last answered any call, well or badly. */
  readonly answeredAt: number;
  /** Whether a call of the same phase as this one may yet succeed. */
  hasCompany(call: SentCall): boolean;
}

/** News of a call. */
export interface Report<Call = SentCall> {
  readonly call: Call;
  /** `head`: it has been answered, and a stream follows. `overdue`: it has not been answered in time. */
  readonly stage: 'head' | 'end' | 'overdue';
  readonly judgement: Judgement;
  readonly outcome: Outcome | undefined;
  readonly now: number;
  readonly flight: Flight;
  /** For a failure, or an answer from a queue: the like ones before it, if the calls that differ from those succeed. */
  readonly suspect?: { readonly failures: number; readonly since: number };
  /** For a success: whether it has shown that the trouble was not the whole's. */
  readonly acquits?: boolean;
}
