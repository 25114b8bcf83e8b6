import type { Verdict } from '../classify/outcome';
import type { Permit } from './permit';
import type { StateMachine } from './state-machine';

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

/** How the library's own parts follow a registry's circuits. They hear before users do, and never throw. */
export interface CircuitObserver {
  added?(machine: StateMachine): void;
  /** A new, reset or restored circuit has met its first caller, whose callbacks now apply. */
  adopted?(machine: StateMachine): void;
  /** The circuit was deleted or evicted. */
  removed?(machine: StateMachine): void;
  /** The circuit's evidence and totals are about to be replaced; `changed` follows. */
  replacing?(machine: StateMachine): void;
  changed?(machine: StateMachine, cause: Cause): void;
  /** `isolate()` or `close()` was called, whether or not it changes anything. */
  commanded?(machine: StateMachine, state: 'isolated' | 'closed', cause: Cause): void;
  /** A verdict of the current phase has been added to the evidence, and acted on. */
  weighed?(permit: Permit, verdict: Verdict): void;
  /** Asked when a probe is due. A number refuses the call instead, and is its `retryAfter`. */
  delayProbe?(machine: StateMachine): number | undefined;
}
