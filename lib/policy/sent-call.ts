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
  readonly successThreshold: number;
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
}

/** Why a call may probe before the break is over: it is `unlike` those that fail, or a user's `gesture` caused it. */
export type Haste = 'unlike' | 'gesture';

/** News of a call. */
export interface Report {
  /** `head`: it has been answered, and a stream follows. `overdue`: it has not been answered in time. */
  readonly stage: 'head' | 'end' | 'overdue';
  readonly verdict: 'success' | 'failure' | 'ignore';
  /** How it was given up, if it was. */
  readonly givenUp: 'timeout' | 'cancellation' | undefined;
  readonly now: number;
  /** When the dependency last answered any call, well or badly. */
  readonly answeredAt: number;
  /** The calls to the dependency that still wait. */
  readonly inFlight: number;
  /** Whether no other call is in flight. */
  readonly isLast: boolean;
  /** For a timeout: whether nothing but the caller's impatience may be behind it. */
  readonly mayBeImpatient?: boolean;
  /** For a failure, or an answer from a queue: the like ones before it, if the calls that differ from those succeed. */
  readonly suspect?: { readonly failures: number; readonly since: number };
}
