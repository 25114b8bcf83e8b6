import type { OriginCircuit } from '../circuit/origin-circuit';
import { isKeptWaiting, runOf } from '../policy/pooling';
import type { FleetLink } from './fleet-link';
import type { Ending, Outage } from './fleet-record';

/** For how long another process's failure stands in for a call of this one. */
export const TURN = 2000;
/** A circuit that would be in a break anyway adds this share of one to the turn, up to a limit. */
const BREAK_SHARE = 1 / 3;
const MAX_ADDED = 1200;
/** With no probe for this long, the dependency may have been back for a while. */
const LULL = 4000;
/** The share of a turn by which the process that is next goes first, and by which the rest are scattered. */
const HEAD_START = 0.275;
const SCATTER = 0.045;
/** Bounds how many others a process waits for, twice each, before it probes for itself. */
const MAX_PROBERS = 32;

/**
 * Decides what the fleet's outage does to one circuit. It only puts off the next probe, and only for a
 * turn after some process has found the dependency down, so nothing that others do can keep it waiting.
 */
export class Follower {
  readonly #circuit: OriginCircuit;
  readonly #link: FleetLink;
  /** Set while the circuit is open on others' word: alone, it would still be calling. */
  #lent: { refusedBefore: number; isUntried: boolean } | undefined;
  /** The probes of others since this circuit's own, and who sent them. */
  #turns = 0;
  #probers: string[] = [];
  #seen: Pick<Outage, 'since' | 'failedProbes' | 'probedAt'> | undefined;

  constructor(circuit: OriginCircuit, link: FleetLink) {
    this.#circuit = circuit;
    this.#link = link;
  }

  /** Whether the circuit has stopped calls, and would have without the fleet. */
  get isOpenAnyway(): boolean {
    const { phase } = this.#circuit;
    return phase.state !== 'closed' && phase.reason !== 'manual' && !this.#lent;
  }

  closed(): void {
    this.#lent = undefined;
    this.#turns = this.#probers.length = 0;
  }

  /** Takes in the outage's record, of which some changes bring news of a probe. */
  follow(outage: Outage, revision: number): void {
    const { since, failedProbes, queue } = outage;
    const seen = this.#seen?.since === since ? this.#seen : undefined;
    const hasFailed = failedProbes !== seen?.failedProbes;
    // Version 1.0.0 gives no time, but changes the record as the probe fails.
    const probedAt = outage.probedAt ?? (hasFailed ? revision : (seen.probedAt ?? 0));
    if (!hasFailed && probedAt === seen.probedAt) return;
    this.#seen = { since, failedProbes, probedAt };

    const prober = queue?.at(-1) ?? '';
    const { state } = this.#circuit;
    const isOthersTurn = seen && probedAt !== seen.probedAt && prober !== this.#link.address.member;
    if (isOthersTurn && state !== 'closed') {
      if (!this.#probers.includes(prober) && this.#probers.length < MAX_PROBERS)
        this.#probers.push(prober);
      // The others may be the sick ones: when they have had two turns each, this process is due its own.
      if (++this.#turns >= 2 * this.#probers.length) return;
    }
    // A probe that is still out may yet pass, so it stops no call that has waited long enough.
    const isNextTurn = this.isOpenAnyway && probedAt - (seen?.probedAt ?? 0) < LULL;
    if (hasFailed || isNextTurn || state === 'closed' || this.#circuit.retryAfter() > 0)
      this.#hold(outage, probedAt);
  }

  /** A call of this circuit has failed, which went out `at`. The dependency may have asked for the break. */
  failed(outage: Outage | undefined, at: number, isBreakAsked: boolean): void {
    if (this.#lent) this.#lent.isUntried = false;
    if (outage) this.#hold(outage, at);
    else this.#reckon();
    if (this.#lent && !isBreakAsked) this.#circuit.rescheduleProbe(0, TURN);
  }

  /** Only a failure of its own shows that a circuit may wait long for a probe that hangs. */
  probing(): void {
    this.#turns = this.#probers.length = 0;
    const { phase } = this.#circuit;
    if (this.#lent ?? ('reason' in phase && phase.reason === 'fleet'))
      this.#circuit.rescheduleProbe(0, TURN);
  }

  /** The fleet's outage is over. */
  recover({ by }: Ending): void {
    const circuit = this.#circuit;
    const { phase } = circuit;
    if (phase.state === 'closed' || phase.reason === 'manual') return;
    if (by === 'success') {
      // It was no outage for all. What failed here still counts, so a sick process trips by itself.
      if (this.#lent ?? phase.reason === 'fleet') circuit.closeFor('fleet', true);
    } else if (this.#lent) circuit.closeFor('fleet');
    else circuit.recover(this.#seen?.failedProbes ?? 0);
  }

  /** Stops calls for a turn from `at`, when the dependency was last found down. */
  #hold(outage: Outage, at: number): void {
    const [circuit, link] = [this.#circuit, this.#link];
    const { phase, totals, health } = circuit;
    const { policy } = circuit.settings;
    let lent = this.#lent;
    if (phase.state === 'closed') {
      // However many others fail, a process for which the dependency works keeps calling it.
      const isFailing =
        runOf(policy, health, circuit.now()).streak > 0 ||
        isKeptWaiting(policy, health, circuit.now());
      if (!isFailing && totals.success + totals.failure + totals.refused > 0) return;
      lent = { refusedBefore: totals.refused, isUntried: !isFailing };
    } else if (phase.reason === 'manual') return;
    else this.#reckon();

    const now = link.clock.now();
    // A process that has never failed may be the one that works, so it is spared for one turn only.
    const from = Math.min(
      at,
      now,
      lent?.isUntried ? Math.max(outage.since, link.joinedAt) : Infinity,
    );
    const lead = outage.queue?.[0] === link.address.member ? HEAD_START : SCATTER * Math.random();
    const usualBreak = policy.tunesBreaks
      ? circuit.nextBreak().duration
      : outage.breakEndsAt - (this.#seen?.probedAt ?? 0);
    const turn = policy.tunesBreaks ? TURN : Math.min(TURN, usualBreak);
    const added = this.isOpenAnyway ? Math.min(BREAK_SHARE * usualBreak, MAX_ADDED) : 0;
    const ms = Math.round(from - now + turn * (1 - lead) + added);
    if (phase.state !== 'closed') circuit.rescheduleProbe(ms);
    else if (ms > 0) {
      this.#lent = lent;
      circuit.openFor('fleet', ms);
    }
  }

  /** The dependency is still down, so the calls that were refused until now would have failed. */
  #reckon(): void {
    if (!this.#lent || this.#lent.isUntried) return;
    const { totals, health, settings } = this.#circuit;
    const missed = totals.refused - this.#lent.refusedBefore;
    const { streak, window } = health.evidence;
    if (settings.policy.wouldOpen({ streak: streak + missed, calls: window.calls + missed }))
      this.#lent = undefined;
  }
}
