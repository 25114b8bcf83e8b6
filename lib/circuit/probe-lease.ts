import type { Call } from '../call/call';
import { leaseFor } from '../policy/breaks';
import { JITTER, MOMENT } from '../policy/tuning';
import type { Clock } from '../support/clock';
import type { CircuitStatus } from './circuit-status';
import { Permit } from './permit';

/**
 * The permit of a half-open circuit's probe. It blocks other calls until it is settled or its time is
 * up. An expired lease still counts, if it is the first to settle.
 */
export class ProbeLease extends Permit {
  readonly #call: Call;
  readonly #clock: Clock;
  /** Until then, calls wait for the probe's verdict and are not refused. */
  readonly #holdsUntil: number;
  #expiresAt: number;

  /** @internal `status` is the circuit's before the probe. One that `isEarly`, or has waited itself, has company. */
  constructor(call: Call, clock: Clock, status: CircuitStatus, isEarly: boolean) {
    super(call);
    const { now, phase, outage, usualLatency } = status;
    // After a lull, or with no break at all, the calls that come with it have not been failing.
    const hadNoBreak = phase.state === 'open' && phase.duration === 0 && phase.reason !== 'manual';
    const hasCompany = isEarly || hadNoBreak || (outage?.lull ?? 0) >= MOMENT;
    // A circuit that only followed the fleet would have refused none of them by itself.
    const holds = hasCompany && (call.rules.tunesBreaks || phase.reason === 'fleet');
    [this.#call, this.#clock] = [call, clock];
    this.#expiresAt = now + leaseFor(call, status);
    this.#holdsUntil = now + (holds ? Math.max(MOMENT, 4 * usualLatency) : 0);
  }

  /** For how many more milliseconds this lease blocks the next probe; 0 when it no longer does. */
  get remaining(): number {
    return this.#call.isCurrent ? Math.max(0, this.#expiresAt - this.#clock.now()) : 0;
  }

  /** @internal */
  get call(): Call {
    return this.#call;
  }

  /** @internal For how much longer other calls wait for its verdict. */
  get holdsFor(): number {
    return Math.min(this.#holdsUntil - this.#clock.now(), this.remaining);
  }

  /** @internal A probe that is like the failing calls, and has no quick answer, makes way for one that is not. */
  yieldsTo({ haste }: Call): boolean {
    return haste !== this.#call.haste && this.#clock.now() - this.#call.sentAt > JITTER;
  }

  /** @internal */
  expireAfter(ms: number): void {
    this.#expiresAt = this.#clock.now() + ms;
  }
}
