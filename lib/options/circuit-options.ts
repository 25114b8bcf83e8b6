import type { FailureClassifier, JudgingOptions } from '../classify/failure-classifier';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { OpenReason } from '../policy/policy-status';
import type { Clock } from '../support/clock';
import type { StateReader } from './circuit-state-provider';
import type { CircuitControl } from './manual-control';

/** What a `breakDurationGenerator` is given: the counts that caused the opening. */
export interface BreakArguments {
  /** The share of the window's calls that failed, from 0 to 1. */
  failureRate: number;
  /** The failures in the window, or in the current streak where that is longer. */
  failureCount: number;
  /** Failed probes since the circuit last closed: 0 at the first opening. */
  halfOpenAttempts: number;
  /** The call that opened the circuit. */
  context: CircuitContext;
}

/** A circuit changed state. */
export interface TransitionEvent {
  /** The call that caused the change. Only `name` is set when none did. */
  context: CircuitContext;
  /** How that call ended. Absent when the change was made by hand or came from the fleet. */
  outcome?: Outcome;
  /** Whether the change was made by hand. */
  manual: boolean;
  /** Set under `observeOnly`, where no call is really stopped. */
  dryRun?: true;
}

/** A circuit closed. */
export interface ClosedEvent extends TransitionEvent {
  /** The calls that may be in flight at first, if the circuit has relapsed before. */
  limit?: number;
}

/** A circuit opened or was isolated. */
export interface OpenedEvent extends TransitionEvent {
  /** The break in milliseconds: `Infinity` when isolated. */
  breakDuration: number;
  /** Why it stopped calls. */
  reason: OpenReason;
  /** The same in a sentence or two, which hold nobody's data. */
  summary: string;
}

/** How a circuit decides. Times are milliseconds, and `undefined` counts as not given. */
export interface CircuitOptions extends JudgingOptions {
  /** The circuit's name. Default: the origin, `Class.method`, or `'default'` for a bare circuit. */
  name?: string;
  /**
   * Open after this many failures in a row; `false` leaves it to the ratio rule. Default: `'auto'`,
   * which opens when most calls fail for longer than a blip, and a quiet circuit on 5 in a row.
   */
  threshold?: number | 'auto' | false;
  /** Turns the ratio rule on: open when this share of the window's calls failed. 0.5 if it is on anyway. */
  failureRatio?: number;
  /** Turns the ratio rule on: the calls that the window must hold for it. 20 if it is on anyway. */
  minimumThroughput?: number;
  /** How far back the window reaches. Default: 10,000 ms. */
  samplingDuration?: number;
  /** Makes the window the last N calls, in place of `samplingDuration`. Default: none. */
  samplingSize?: number;
  /** How long an open circuit refuses calls. Default: `'auto'`, from 1 to 15 s by the rate of calls. */
  breakDuration?: number | 'auto';
  /** Chooses each break in milliseconds, in place of `breakDuration`. See `exponentialBackoff`. */
  breakDurationGenerator?: (args: BreakArguments) => number;
  /** Probes that must succeed, one after another, to close. Default: 1. */
  successThreshold?: number;
  /** How long an unsettled probe blocks the next one, at most. Default: 30,000 ms. */
  probeTimeout?: number;
  /**
   * A call that has run this many milliseconds counts as a failure, finished or not; `false` for never.
   * Default: `'auto'`, which holds a call against the dependency once it has gone unanswered far longer than usual.
   */
  slowCallDuration?: number | 'auto' | false;
  /**
   * The longest break that `Retry-After` can ask for; 0 ignores the header. Default: 60,000 ms. Unless
   * this or a fixed break is named, breaks only grow toward what is asked as the outage lasts.
   */
  maxRetryAfter?: number;
  /** A dry run: calls that an open circuit would refuse are reported, and run. Default: `false`. */
  observeOnly?: boolean;
  /** Judges the outcomes that `ignoreErrors` and `shouldHandle` leave. Default: `new FailureClassifier()`. */
  classifier?: FailureClassifier;
  /** Isolates and closes this circuit by hand, together with all others attached to it. */
  manualControl?: CircuitControl;
  /** Shows this one circuit's state to code that should not control it. */
  stateProvider?: StateReader;
  /** Called after the circuit has opened or been isolated. */
  onOpened?: (event: OpenedEvent) => unknown;
  /** Called after the circuit has closed. */
  onClosed?: (event: ClosedEvent) => unknown;
  /** Called after the circuit has become half-open, before the probe runs. */
  onHalfOpened?: (context: CircuitContext) => unknown;
  /** The source of time, such as a `ManualClock` in tests. Default: `performance.now()`. */
  clock?: Clock;
}

/** The options that say how a circuit behaves, not which circuit it is. */
export type LayerOptions = Omit<CircuitOptions, 'name'>;

/** What `registry.override()` takes: the options that can change while a circuit runs. */
export type OverrideOptions = Omit<LayerOptions, 'clock' | 'manualControl' | 'stateProvider'>;
