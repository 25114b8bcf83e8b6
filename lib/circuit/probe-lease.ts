import { holdFor, leaseFor } from '../policy/breaks';
import type { Haste } from '../policy/sent-call';
import { JITTER, MOMENT } from '../policy/tuning';
import type { Clock } from '../support/clock';
import type { Call } from './call';
import type { CircuitStatus } from './circuit-status';
import { Permit, type PermitIssuer } from './permit';

/** The probe's place, as its circuit holds it. */
export class Lease {
  readonly call: Call;
  /** Until then, calls wait for the probe's verdict and are not refused. */
  readonly #holdsUntil: number;
  #expiresAt: number;

  /** `status` is the circuit's before the probe. One that `isEarly`, or has waited itself, has company. */
  constructor(call: Call, status: CircuitStatus, isEarly: boolean) {
    const { now, phase, outage } = status;
    const reason = 'reason' in phase && phase.reason;
    // After a lull, or with no break at all, the calls that come with it have not been failing.
    const hadNoBreak = phase.state === 'open' && phase.break.duration === 0 && reason !== 'manual';
    const hasCompany = isEarly || hadNoBreak || (outage?.lull ?? 0) >= MOMENT;
    // A circuit that only followed the fleet would have refused none of them by itself.
    const holds = hasCompany && (call.rules.tunesBreaks || reason === 'fleet');
    this.call = call;
    this.#expiresAt = now + leaseFor(call, status);
    this.#holdsUntil = now + (holds ? holdFor(status) : 0);
  }

  /** For how much longer it blocks the next probe. */
  blocksFor(now: number): number {
    return this.call.isProbing ? Math.max(0, this.#expiresAt - now) : 0;
  }

  /** A probe that is like the failing calls, and has no quick answer, makes way for one that is not. */
  yieldsTo(haste: Haste | undefined, now: number): boolean {
    return !!haste && haste !== this.call.haste && now - this.call.sentAt > JITTER;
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
