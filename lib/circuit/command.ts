import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CircuitState } from '../options/attachments';
import type { Settings } from '../options/settings';
import type { Traits } from '../parts/traits';
import type { Closing } from '../policy/policy';
import type { OpenReason } from '../policy/policy-status';
import type { SentCall } from '../policy/sent-call';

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

/** Stops calls for `ms`, or for the usual break. */
export interface Opening {
  readonly to: 'open';
  readonly reason: OpenReason;
  readonly ms?: number;
  /** The break that the dependency asked for, and whose calls that binds if not everyone's. */
  readonly asked?: number;
  readonly askedOf?: number;
  /** When the break began, if that was before anyone looked. */
  readonly since?: number;
}

/** A transition to make. `probe` silently moves the next probe to `ms` from now, for a fleet's turns. */
export type Command =
  | Opening
  | ({ readonly to: 'closed' } & Closing)
  | { readonly to: 'isolated' }
  | { readonly to: 'probe'; readonly ms: number };

export const CLOSE = { to: 'closed', how: 'afresh' } as const;

/** A circuit, as those see it who only give it commands. */
export interface Commandable {
  readonly state: CircuitState;
  command(command: Command, by: Cause | Trigger): void;
}

/** The opening that a failure brings about. A rate limit is its caller's own. */
export function openingFor(
  reason: OpenReason,
  { askedBreak: asked, status }: Judgement,
  call: SentCall & { readonly traits: Traits },
): Opening {
  const askedOf = asked > 0 && status === 429 ? call.traits.credentials : undefined;
  const since =
    reason === 'probe' && call.isOverdue ? call.sentAt + call.latency.patience : undefined;
  return { to: 'open', reason, asked, askedOf, since };
}

export function isByHand(cause: Cause): boolean {
  return cause !== 'call' && cause !== 'fleet';
}
