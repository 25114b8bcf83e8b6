import { monotonicClock } from '../support/clock';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { FleetLink } from './fleet-link';
import type { Outage } from './fleet-record';
import type { Fence, Operation } from './scripts';

/** How long a lease waits for its process's next call. */
const UNUSED_LEASE = 1500;
/** How long a lease outlives a process that dies during its probe. */
const PROBING_LEASE = 3000;
const RENEWAL = 1000;
/** A probe starts this long before its lease ends at the latest, so that the renewal is in time. */
const MARGIN = 250;
/** The `retryAfter` of a call that is refused while the lease is being claimed. */
const CLAIMING = 50;
/**
 * How late a process asks in the three breaks after its probe failed. Otherwise a busy, sick process
 * would win every lease. The latest to fail waits longest, because in a real outage all have failed.
 */
const HANDICAPS = [1500, 500, 250];

/** One circuit's turn to probe for the whole fleet. */
export class ProbeTurn {
  readonly #machine: OriginCircuit;
  readonly #link: FleetLink;
  /** The break that this process has the lease for, and until when it may start a probe. */
  #held: (Fence & { usableUntil: number }) | undefined;
  #failedIn: Fence | undefined;
  /** On the circuit's clock. */
  #notBefore = -Infinity;
  #isClaiming = false;
  #renewals: ReturnType<typeof setInterval> | undefined;

  constructor(machine: OriginCircuit, link: FleetLink) {
    this.#machine = machine;
    this.#link = link;
  }

  /** A new break has begun, and ends in `ms`. */
  beginBreak(outage: Outage, ms: number): void {
    const handicap = HANDICAPS[this.#breaksSinceFailure(outage) - 1] ?? 0;
    this.#notBefore = this.#machine.now() + ms + handicap;
    this.forget();
  }

  /** `undefined` if a due probe may go. Otherwise how long to wait, while the lease is claimed if it is free. */
  request(outage: Outage): number | undefined {
    const machine = this.#machine;
    // A probe is due although ours is still out, so that has run past `probeTimeout`.
    if (this.#renewals) this.#timeOut();
    if (this.#held && monotonicClock.now() < this.#held.usableUntil) {
      this.#keepWhileProbing(this.#held);
      return undefined;
    }
    const early = this.#notBefore - machine.now();
    if (early > 0) return early;
    const taken = (outage.lease?.endsAt ?? 0) - this.#link.clock.now();
    if (taken > 0) return Math.min(taken, machine.settings.policy.probeRetryAfter);
    if (!this.#isClaiming) void this.#claim(outage);
    return CLAIMING;
  }

  /** The probe failed, and the circuit chose a break of `ms`. If it was the fleet's probe, so is the break. */
  fail(ms: number): void {
    const held = this.#held;
    if (held) this.#giveUp(held, { ...fence(held), type: 'reopen', ms });
  }

  /** The probe passed, and `successThreshold` asks for another. */
  carryOn(): void {
    this.#stopRenewing();
    if (this.#held) void this.#claim(this.#held);
  }

  /** Lets another process probe at once. */
  release(): void {
    if (this.#held)
      void this.#link.send(this.#machine.name, { ...fence(this.#held), type: 'release' });
    this.forget();
  }

  forget(): void {
    this.#stopRenewing();
    this.#held = undefined;
  }

  async #claim(wanted: Fence): Promise<void> {
    this.#isClaiming = true;
    const usableUntil = monotonicClock.now() + UNUSED_LEASE - MARGIN;
    const { name } = this.#machine;
    await this.#link.send(name, {
      ...fence(wanted),
      type: 'claim',
      ms: UNUSED_LEASE,
      probing: false,
    });
    this.#isClaiming = false;
    const outage = this.#link.record(name)?.outage;
    const isOurs = outage?.lease?.owner === this.#link.member && isSameBreak(outage, wanted);
    if (isOurs) this.#held = { ...fence(wanted), usableUntil };
  }

  #keepWhileProbing(held: Fence): void {
    const renew = (): void => {
      const claim = { ...fence(held), type: 'claim', ms: PROBING_LEASE, probing: true } as const;
      void this.#link.send(this.#machine.name, claim);
    };
    renew();
    this.#renewals = setInterval(() => {
      if (this.#machine.state === 'half-open' && this.#machine.retryAfter() > 0) renew();
      else this.#timeOut();
    }, RENEWAL);
  }

  /** A process whose probes hang is as sick as one whose probes fail. */
  #timeOut(): void {
    const held = this.#held;
    if (held) this.#giveUp(held, { ...fence(held), type: 'release' });
    this.#notBefore = this.#machine.now() + HANDICAPS[0];
  }

  /**
   * After two failed turns running, despite the handicap, the outage rests on this process's word alone:
   * the others call too seldom to use a lease. It lapses, so that they probe for themselves.
   */
  #giveUp(held: Fence, operation: Operation): void {
    const isSoleProber = this.#breaksSinceFailure(held) <= 1;
    this.#failedIn = held;
    this.forget();
    void this.#link.send(
      this.#machine.name,
      isSoleProber ? { ...fence(held), type: 'lapse' } : operation,
    );
  }

  #breaksSinceFailure({ since, failedProbes }: Fence): number {
    return this.#failedIn?.since === since ? failedProbes - this.#failedIn.failedProbes : Infinity;
  }

  #stopRenewing(): void {
    clearInterval(this.#renewals);
    this.#renewals = undefined;
  }
}

export function isSameBreak(a: Fence, b: Fence | undefined): boolean {
  return a.since === b?.since && a.failedProbes === b.failedProbes;
}

function fence({ since, failedProbes }: Fence): Fence {
  return { since, failedProbes };
}
