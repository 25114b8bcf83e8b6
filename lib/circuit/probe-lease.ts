import type { Clock } from '../support/clock';
import type { Call } from './call';
import { Permit, type PermitIssuer } from './permit';

/** The probe's place, as its circuit holds it. */
export class Lease {
  readonly call: Call;
  /** Until then, calls wait for the probe's verdict and are not refused. */
  readonly #holdsUntil: number;
  #expiresAt: number;

  constructor(call: Call, expiresAt: number, holdsUntil: number) {
    this.call = call;
    this.#expiresAt = expiresAt;
    this.#holdsUntil = holdsUntil;
  }

  /** For how much longer it blocks the next probe. */
  blocksFor(now: number): number {
    const isHeld = this.call.isCurrent && this.call.phase?.state === 'half-open';
    return isHeld ? Math.max(0, this.#expiresAt - now) : 0;
  }

  holdsFor(now: number): number {
    return Math.min(this.#holdsUntil - now, this.blocksFor(now));
  }

  expireAt(time: number): void {
    this.#expiresAt = time;
  }
}

/**
 * The permit of a half-open circuit's probe. It blocks other calls until it is settled or its time is
 * up. An expired lease still counts, if it is the first to settle.
 */
export class ProbeLease extends Permit {
  readonly #lease: Lease;
  readonly #clock: Clock;

  /** @internal */
  constructor(issuer: PermitIssuer, lease: Lease, clock: Clock) {
    super(issuer, lease.call);
    this.#lease = lease;
    this.#clock = clock;
  }

  /** For how many more milliseconds this lease blocks the next probe; 0 when it no longer does. */
  get remaining(): number {
    return this.#lease.blocksFor(this.#clock.now());
  }
}
