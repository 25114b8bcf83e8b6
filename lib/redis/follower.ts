import type { OriginCircuit } from '../circuit/origin-circuit';
import { nextBreak } from '../policy/breaks';
import { runOf } from './failure-reporter';
import type { FleetLink } from './fleet-link';
import { MAX_QUEUE, type Ending, type Outage } from './fleet-record';

/** For how long another process's failure stands in for a call of this one. */
const TURN = 2000;
/** A circuit that would be in a break anyway adds this share of one to the turn, up to a limit. */
const BREAK_SHARE = 1 / 3;
const MAX_ADDED = 1200;
/** With no probe for this long, the dependency may have been back for a while. */
const LULL = 4000;
/** The share of a turn by which a process that is next, or can still join the queue, goes first; and all are scattered. */
const HEAD_START = 0.26;
const SCATTER = 0.03;
/** Bounds how many others a process waits for, twice each, before it probes for itself. */
const MAX_PROBERS = 32;

/** A spell in which a circuit is open on others' word: alone, it would still be calling. */
interface Trust {
  /** On the circuit's clock. */
  readonly since: number;
  readonly refusedBefore: number;
  /** A process that has not failed may be the one that works. Until it has, later probes do not put it off. */
  lastNewsAt?: number;
}

/**
 * Decides what the fleet's outage does to one circuit. It only puts off the next probe, and only for a
 * turn after some process has found the dependency down, so nothing that others do can keep it waiting.
 */
export class Follower {
  #trust: Trust | undefined;
  /** The probes of others since this circuit's own, and who sent them. */
  #others = { turns: 0, probers: new Set<string>() };
  #seen: Pick<Outage, 'since' | 'failedProbes' | 'probedAt'> | undefined;

  constructor(
    private readonly circuit: OriginCircuit,
    private readonly link: FleetLink,
  ) {}

  /** Whether the circuit has stopped calls, and would have without the fleet. */
  get isOpenAnyway(): boolean {
    const { phase } = this.circuit;
    return phase.state !== 'closed' && phase.reason !== 'manual' && !this.#trust;
  }

  closed(): void {
    this.#trust = undefined;
    this.#others = { turns: 0, probers: new Set() };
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
    const { state } = this.circuit;
    const isOthersTurn = seen && probedAt !== seen.probedAt && prober !== this.link.address.member;
    if (isOthersTurn && state !== 'closed') {
      const { probers } = this.#others;
      if (probers.size < MAX_PROBERS) probers.add(prober);
      // The others may be the sick ones: when they have had two turns each, this process is due its own.
      if (++this.#others.turns >= 2 * probers.size) return;
    }
    // A probe that is still out may yet pass, so it stops no call that has waited long enough.
    const isNextTurn = this.isOpenAnyway && probedAt - (seen?.probedAt ?? 0) < LULL;
    const isDue = state !== 'closed' && this.circuit.status().retryAfter === 0;
    if (hasFailed || isNextTurn || !isDue) this.#hold(outage, probedAt);
  }

  /** A call of this circuit has failed, which went out `at`. The dependency may have asked for the break. */
  failed(outage: Outage | undefined, at: number, isBreakAsked: boolean): void {
    if (this.#trust) this.#trust.lastNewsAt = undefined;
    if (outage) this.#hold(outage, at);
    else this.#reckon();
    if (this.#trust && !isBreakAsked) this.#moveProbe(0, TURN);
  }

  /** Only a failure of its own shows that a circuit may wait long for a probe that hangs. */
  probing(): void {
    this.#others = { turns: 0, probers: new Set() };
    const { phase, inFlight } = this.circuit.status();
    // Its probe before this one has gone unanswered for a whole turn.
    if (this.#trust && inFlight > 0) this.#trust.lastNewsAt = undefined;
    if (this.#trust ?? phase.reason === 'fleet') this.#moveProbe(0, TURN);
  }

  /** The fleet's outage is over. */
  recover({ by }: Ending): void {
    const { phase, held } = this.circuit.status();
    if (phase.state === 'closed' || phase.reason === 'manual') return;
    const probation = { failedProbes: this.#seen?.failedProbes ?? 0, held };
    if (by === 'probe') this.circuit.resume(this.#trust ? 'afresh' : probation, 'fleet');
    // It was no outage for all. What failed here still counts, so a sick process trips by itself.
    else if (this.#trust ?? phase.reason === 'fleet') this.circuit.resume('as-it-was', 'fleet');
  }

  /** Silently moves the next probe to between `least` and `most` ms from now. */
  #moveProbe(least: number, most = Infinity): void {
    this.circuit.moveProbe(Math.min(Math.max(this.circuit.status().probeDueIn, least), most));
  }

  /** Stops calls for a turn from `at`, when the dependency was last found down. */
  #hold(outage: Outage, at: number): void {
    const [circuit, now] = [this.circuit, this.link.clock.now()];
    const { phase } = circuit;
    this.#reckon();
    const trust = phase.state === 'closed' ? this.#trustIn(outage) : this.#trust;
    if (phase.state === 'closed' ? !trust : phase.reason === 'manual') return;
    const ms = Math.round(Math.min(at, now, trust?.lastNewsAt ?? now) + this.#turn(outage) - now);
    if (phase.state !== 'closed') this.#moveProbe(ms);
    else if (ms > 0) {
      this.#trust = trust;
      circuit.stop('fleet', 'fleet', ms);
    }
  }

  /** However many others fail, a closed circuit for which the dependency works takes nothing on trust. */
  #trustIn(outage: Outage): Trust | undefined {
    const status = this.circuit.status();
    const { now, totals, calls, rules, silentFor, patience } = status;
    const trust = { since: now, refusedBefore: totals.refused };
    if (this.circuit.gate.mayBePartial()) return undefined;
    if (runOf(status).streak > 0) return trust;
    if (calls === 0) return { ...trust, lastNewsAt: Math.max(outage.since, this.link.joinedAt) };
    // A call that has waited this long bears out a hang that others report.
    const hangsToo = outage.reason === 'hang' && rules.seesHangs && silentFor >= patience / 4;
    return hangsToo ? { ...trust, lastNewsAt: this.link.clock.now() } : undefined;
  }

  /** The length of this process's turn. With fixed breaks, it is no longer than the latest prober's. */
  #turn({ queue = [], breakEndsAt }: Outage): number {
    const status = this.circuit.status();
    const { tunesBreaks } = status.rules;
    const probersBreak = breakEndsAt - (this.#seen?.probedAt ?? 0);
    const usualBreak = tunesBreaks ? nextBreak(status.rules, status).duration : probersBreak;
    const place = queue.indexOf(this.link.address.member);
    const isNext = place === 0 || (place < 0 && queue.length < MAX_QUEUE);
    const lead = (isNext ? HEAD_START : 0) + SCATTER * Math.random();
    const added = this.isOpenAnyway ? Math.min(BREAK_SHARE * usualBreak, MAX_ADDED) : 0;
    return (tunesBreaks ? TURN : Math.min(TURN, usualBreak)) * (1 - lead) + added;
  }

  /** The dependency is still down, so the calls refused until now would have failed, and may have tripped it. */
  #reckon(): void {
    if (!this.#trust || this.#trust.lastNewsAt !== undefined) return;
    const { totals, streak, window, rules, now } = this.circuit.status();
    const missed = totals.refused - this.#trust.refusedBefore;
    const inWindow = Math.min(1, (window.duration ?? Infinity) / (now - this.#trust.since));
    const run = { streak: streak + missed, calls: window.calls + missed * inWindow };
    if (rules.tripRules.some((rule) => rule.isMetBy(run))) this.#trust = undefined;
  }
}
