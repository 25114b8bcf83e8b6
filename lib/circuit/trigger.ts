import type { CircuitContext, Outcome } from '../classify/outcome';
import type { TransitionEvent } from '../options/circuit-options';
import type { Settings } from '../options/settings';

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

/** What is behind a transition: whose settings and callbacks apply, and what they are told. */
export interface Trigger {
  readonly cause: Cause;
  readonly settings: Settings;
  readonly context: CircuitContext;
  readonly outcome?: Outcome;
}

export function eventOf({ cause, context, outcome }: Trigger): TransitionEvent {
  return { context, ...(outcome && { outcome }), manual: isByHand(cause) };
}

export function isByHand(cause: Cause): boolean {
  return cause !== 'call' && cause !== 'fleet';
}
