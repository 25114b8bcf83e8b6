import { evidenceIn } from '../classify/evidence';
import { failedToConnect } from '../classify/recognise';
import { Parts } from '../parts/parts';
import type { Suspect } from '../parts/suspects';
import type { Latency } from '../policy/latency';
import type { Decision } from '../policy/policy';
import type { Call, CallReport } from './call';
import type { PartSnapshot } from './circuit-snapshot';
import { openingFor } from './command';
import { Part, type GatedCircuit, type Whole } from './part';

/** A circuit in trouble, and its parts. It brings each report to the one that it is about, and to the suspects. */
export class CircuitParts extends Parts<Part> {
  readonly #whole: Whole;
  /** While streams break off midway, a good beginning is no success. */
  #areStreamsCut = false;

  constructor(whole: Whole) {
    super();
    this.#whole = whole;
  }

  /** Whether a call is on a route that has not failed, or matches none of the suspects that explain the failures. */
  isUnlike(call: Call, route: Latency): boolean {
    const { suspects } = this;
    if (suspects.isEmpty) return false;
    return (
      suspects.hasSpared(route) || (suspects.accused.length > 0 && !suspects.find(call.traits))
    );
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
    const acquits =
      report.verdict === 'success' && !report.givenUp && this.#succeeded(call, report);
    return whole.actOn(call, acquits ? { ...report, acquits } : report);
  }

  /** Says whether it has shown that the failures were those of parts. */
  #succeeded(call: Call, { stage, now }: CallReport): boolean {
    if (stage === 'head' && this.#areStreamsCut && !call.haste) return false;
    const { suspects } = this;
    suspects.addSuccess({ traits: call.traits, number: call.number, latency: call.latency });
    if (call.haste !== 'unlike' || !call.isCurrent || call.isStreaming) return false;
    const { accused } = suspects;
    // The dependency may as well have recovered, so each gets a probe before users hear of it.
    for (const suspect of accused) {
      const reason = suspect.latest.isOverdue ? 'hang' : 'failures';
      this.#singleOut(suspect, now)?.command({ to: 'open', reason, ms: 0 }, 'restore');
    }
    return accused.length > 0;
  }

  #failed(call: Call, report: CallReport): Decision {
    const { stage, givenUp, outcome, judgement, now } = report;
    const isStale = !call.isCurrent && this.#whole.state === 'closed';
    if (isStale || (call.isOverdue && stage !== 'overdue')) return this.#whole.actOn(call, report);

    const { suspects } = this;
    const { number, latency, settings, context } = call;
    const traits = call.readTraits(true);
    const isParticular = !outcome || !failedToConnect(evidenceIn(outcome));
    suspects.noteFailure(latency, now);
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
