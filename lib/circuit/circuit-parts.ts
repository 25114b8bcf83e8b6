import { evidenceIn } from '../classify/evidence';
import { failedToConnect } from '../classify/recognise';
import { Parts } from '../parts/parts';
import type { Suspect } from '../parts/suspects';
import { Traits } from '../parts/traits';
import type { Latency } from '../policy/latency';
import type { Decision } from '../policy/policy';
import { PROBATION } from '../policy/tuning';
import type { Call, CallReport } from './call';
import type { PartSnapshot } from './circuit-snapshot';
import { openingFor } from './command';
import { Part, type GatedCircuit, type Whole } from './part';

/** A circuit in trouble, and its parts. It brings each report to the one that it is about, and to the suspects. */
export class CircuitParts extends Parts<Part> {
  readonly #whole: Whole;
  /** While streams break off midway, a good beginning is no success. */
  #areStreamsCut = false;
  /** When each route last failed, by its latency. */
  readonly #failedAt = new WeakMap<Latency, number>();

  constructor(whole: Whole) {
    super();
    this.#whole = whole;
  }

  /** Whether the suspects explain the failures, and this call matches none of them. */
  isUnlike(call: Call): boolean {
    const { suspects } = this;
    return call.hasRoute && suspects.accused.length > 0 && !suspects.find(call.traits);
  }

  /** Whether one of these routes has lately succeeded and not failed, while the suspects explain the failures. */
  hasSpared(routes: Latency[], now: number): boolean {
    const isSpared = (it: Latency): boolean =>
      now - it.answeredAt < PROBATION && it.answeredAt > (this.#failedAt.get(it) ?? -Infinity);
    return !this.suspects.find(new Traits()) && routes.some(isSpared);
  }

  snapshots(now: number): PartSnapshot[] {
    return this.list(now).flatMap(({ names: part, circuit }) => {
      const { phase, retryAfter, limit, lastHandled } = circuit.status();
      const isFree = phase.state === 'closed' && !limit;
      return isFree
        ? []
        : { part, state: phase.state, retryAfter, ...(lastHandled && { lastHandled }) };
    });
  }

  report(call: Call, report: CallReport): Decision {
    const whole = this.#whole;
    // A call that left before its part was singled out is news of that part.
    const isOfWhole = call.admitter === whole;
    const part = isOfWhole && call.phase?.state === 'closed' && this.find(call);
    if (part) return part.circuit.actOn(call, report);
    if (!isOfWhole) return call.admitter?.actOn(call, report);
    if (report.verdict === 'failure') return this.#failed(call, report);
    if (report.verdict === 'success' && !report.givenUp) this.#succeeded(call, report);
    return whole.actOn(call, report);
  }

  #succeeded(call: Call, { stage, now }: CallReport): void {
    if (stage === 'head' && this.#areStreamsCut && !call.haste) return;
    const { suspects } = this;
    suspects.addSuccess({ traits: call.traits, number: call.number });
    if (call.haste !== 'unlike' || !call.isCurrent || call.isStreaming) return;
    // The dependency may as well have recovered, so each gets a probe before users hear of it.
    for (const suspect of suspects.accused) {
      const reason = suspect.latest.isOverdue ? 'hang' : 'failures';
      this.#singleOut(suspect, now)?.command({ to: 'open', reason, ms: 0 }, 'restore');
    }
  }

  #failed(call: Call, report: CallReport): Decision {
    const { stage, givenUp, outcome, judgement, now } = report;
    const isStale = !call.isCurrent && this.#whole.state === 'closed';
    if (isStale || (call.isOverdue && stage !== 'overdue')) return this.#whole.actOn(call, report);

    const { suspects } = this;
    const { number, latency, settings, context } = call;
    const traits = call.readTraits(true);
    const isParticular = !outcome || !failedToConnect(evidenceIn(outcome));
    this.#failedAt.set(latency, now);
    const known = isParticular ? suspects.find(traits) : undefined;
    const standsOut = known && suspects.standsOut(known);
    const decision = this.#whole.actOn(call, standsOut ? { ...report, suspect: known } : report);
    if (decision === 'void') return decision;

    this.#areStreamsCut = call.isStreaming;
    const [isOverdue, timedOut] = [stage === 'overdue', givenUp === 'timeout'];
    const failure = { traits, number, at: now, latency, isOverdue, timedOut, isParticular };
    const suspect = suspects.addFailure(failure);
    if (decision === 'single-out') {
      const opening = openingFor(isOverdue ? 'hang' : 'failures', judgement, call);
      this.#singleOut(suspect, now)?.command(opening, {
        cause: 'call',
        settings,
        context,
        outcome,
      });
    }
    return decision;
  }

  /** A part starts from what its suspect has shown. */
  #singleOut(suspect: Suspect, now: number): GatedCircuit | undefined {
    const { failures, since, latest } = suspect;
    const { size, duration } = this.#whole.status().window;
    const learnt = {
      latency: latest.latency.save(),
      arrivals: { count: failures, span: now - since },
      unresponsive: latest.timedOut,
    };
    const record = { window: { size, duration }, streak: failures, learnt };
    const make = (names: string[]): Part => new Part(names, this.#whole, record);
    return this.singleOut(suspect, now, make)?.circuit;
  }
}
