// What a guarded call needs of a circuit. Circuits run calls, so this folder cannot name their class.
import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CallerLayer } from '../options/caller-layer';
import type { TraitSource } from '../parts/trait-source';
import type { CallTraits } from './call-options';

/** What a circuit may use of a call to decide on it. */
export interface CallTerms {
  /** These two end a wait for a probe's verdict. */
  readonly signal?: AbortSignal;
  readonly timeout?: number;
  /** These two tell the call from others: what its caller says of it, and what can be read of it. */
  readonly traits?: CallTraits;
  readonly source?: TraitSource;
}

/** An admitted call's side of its permit. A call is first answered and then ends, or does both at once. */
export interface CallPermit {
  /** Whether it is the probe, and has yet to decide anything. */
  readonly isProbe: boolean;
  /** Whether the call may send another attempt. */
  readonly mayRetry: boolean;
  /** An attempt is over. The time from here on, in hooks and waits, is the caller's own. */
  answered(outcome: Outcome): void;
  /** Another attempt is going out. */
  retried(): void;
  /** The call has been answered with `head`, and a stream follows. Anything but a success ends it here. */
  beginStream(head: Outcome): Judgement;
  /** Judges the outcome, and counts the call unless it has been counted. */
  end(outcome: Outcome): Judgement;
  /** Counts the call by a judgement that has been made, such as that of its head. */
  settle(judgement: Judgement, outcome?: Outcome): void;
  /** The call says nothing about the dependency. */
  release(): void;
}

/** What the call of a function or a stream needs of its permit. */
export type TaskPermit = Pick<CallPermit, 'beginStream' | 'end'>;

/** A permit for one call, or its refusal. */
export type Admission<Permit = CallPermit> = Permit | BrokenCircuitError;

/** A circuit, as a call sees it. */
export interface Gate<Permit = CallPermit> {
  readonly name: string;
  /** Gives a promise only to a call that waits for a probe's verdict. An abort rejects that. */
  admit(
    context: CircuitContext,
    layer: CallerLayer,
    terms: CallTerms,
  ): Admission<Permit> | Promise<Admission<Permit>>;
}
