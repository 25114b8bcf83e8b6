import type { ArrivalsRecord } from './arrivals';
import type { LatencyRecord } from './latency';
import type { OutageRecord, OutageStatus } from './outage';
import type { WindowRecord, WindowShape } from './sampling-window';

/**
 * Why a circuit stopped calls.
 *
 * - `failures`: a run of them. `failure-ratio`: their share of the window.
 * - `relapse`: either of those, soon after a close.
 * - `hang`: calls went unanswered. `overload`: answers came ever later, from a queue.
 * - `probe`: the probe failed. `fleet`: other processes saw an outage. `manual`: by hand.
 */
export type OpenReason = (typeof OPEN_REASONS)[number];

const OWN_REASONS = ['failures', 'failure-ratio', 'hang', 'overload', 'relapse', 'probe'] as const;
export const OPEN_REASONS = [...OWN_REASONS, 'fleet', 'manual'] as const;

/** What a policy knows, as plain data. Times are milliseconds. */
export interface PolicyStatus {
  readonly window: WindowShape & { readonly calls: number; readonly failures: number };
  /** Failures since the latest success, and how long ago the first of them came. */
  readonly streak: number;
  readonly streakFor: number;
  /** Why the latest failure did not open the circuit. */
  readonly objection: string | undefined;
  readonly usualLatency: number;
  readonly patience: number;
  readonly callsPerSecond: number;
  /** Whether a call has timed out or hung since the dependency last answered. */
  readonly isUnresponsive: boolean;
  readonly limit: number | undefined;
  readonly outage: OutageStatus | undefined;
}

/** A policy, stored. Routes and parts stay out, because they are made from users' data. */
export interface PolicyRecord {
  window: WindowRecord;
  streak: number;
  limit?: number;
  /** What a circuit has learnt beyond its window and its streak. */
  learnt?: {
    score?: number;
    failingFor?: number;
    latency: LatencyRecord;
    arrivals: ArrivalsRecord;
    unresponsive: boolean;
    outage?: OutageRecord;
  };
}

/** What a policy starts from. A window that is only a shape starts empty. */
export type Seed = Partial<Omit<PolicyRecord, 'window'>> & { window: WindowRecord | WindowShape };
