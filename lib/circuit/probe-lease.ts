import type { Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import { Permit, type PermitIssuer, type PermitTerms } from './permit';
import { isSharedOutage } from './phase';

/**
 * The permit of a half-open circuit's probe. It blocks other calls until it is settled or its time is
 * up. An expired lease still counts, if it is the first to settle.
 */
export class ProbeLease extends Permit {
  #expiresAt: number;
  #isReleased = false;

  /** @internal */
  constructor(circuit: PermitIssuer, terms: PermitTerms, duration: number) {
    super(circuit, terms);
    this.#expiresAt = circuit.now() + duration;
  }

  /** For how many more milliseconds this lease blocks the next probe; 0 when it no longer does. */
  get remaining(): number {
    return this.blocksFor(0);
  }

  /** @internal `remaining`, for a call that must wait `extra` milliseconds past the lease's end. */
  blocksFor(extra: number): number {
    const isHeld =
      !this.#isReleased && this.phase.state === 'half-open' && this.phase === this.circuit.phase;
    return isHeld ? Math.max(0, this.#expiresAt + extra - this.circuit.now()) : 0;
  }

  /** @internal Moves the lease's end by `ms`. */
  shift(ms: number): void {
    this.#expiresAt += ms;
  }

  /** @internal A probe that decides nothing frees the slot. Any other holds it until the phase changes. */
  protected override tell(judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    const isShared = isSharedOutage(this.phase);
    this.#isReleased =
      judgement.verdict === 'ignore' ||
      (isShared && judgement.verdict === 'success' && judgement.ending === 'cancellation');
    super.tell(judgement, outcome, now);
  }
}
