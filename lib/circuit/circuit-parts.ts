import { evidenceIn } from '../classify/evidence';
import { failedToConnect } from '../classify/recognise';
import { Parts } from '../parts/parts';
import type { Failure, Suspect } from '../parts/suspects';
import type { Latency } from '../policy/latency';
import { isImpatient, type Decision } from '../policy/policy';
import { PROBATION } from '../policy/tuning';
import { triggerOf, type Call, type CallReport } from './call';
import { openingFor } from './command';
import { Part, type GatedCircuit, type Scope, type Whole } from './part';

/** A circuit in trouble, and its parts. It brings each report to the one that it is about, and to its suspects. */
export class CircuitParts extends Parts<Part> implements Scope {
  readonly names = [];
  readonly circuit: Whole;
  /** While streams break off midway, a good beginning is no success. */
  #areStreamsCut = false;

  constructor(whole: Whole) {
    super();
    this.circuit = whole;
  }

  /** Whether a call differs from those for which its part, or else the whole, is stopped. */
  isUnlike(call: Call, part: Part | undefined, route: Latency, now: number): boolean {
    const { suspects } = this;
    if (!part) return !suspects.isEmpty && (suspects.hasSpared(route) || suspects.areUnlike(call));
    // A part can be too wide, and take in a route of which nothing bad is known.
    const hasFailed = suspects.hasFailed(route) || part.suspects.hasFailed(route);
    const isUntried = !hasFailed && now - route.answeredAt > PROBATION;
    return this.circuit.state === 'closed' && (isUntried || part.suspects.areUnlike(call));
  }

  report(call: Call, report: CallReport): Decision {
    const scope = this.#scopeOf(call, report.now);
    if (!scope) return call.admitter?.actOn(call, report);
    const isAnswer = report.verdict === 'success' && !report.givenUp;
    const hasOwnQueue = call.latency.queue === 'rising' && scope.circuit.latency.queue !== 'rising';
    if (report.verdict === 'failure' || (isAnswer && hasOwnQueue && !call.isStreaming)) {
      return this.#failed(scope, call, report);
    }
    const acquits = isAnswer && this.#succeeded(scope, call, report);
    return scope.circuit.actOn(call, acquits ? { ...report, acquits } : report);
  }

  /** A call that left before its part was singled out is news of that part. */
  #scopeOf(call: Call, now: number): Scope | undefined {
    const part = call.phase?.state === 'closed' ? this.find(call) : undefined;
    if (part || call.admitter === this.circuit) return part ?? this;
    return this.list(now).find((it) => it.circuit === call.admitter);
  }

  /** Says whether it has shown that the failures were those of parts. */
  #succeeded(scope: Scope, call: Call, { stage, now }: CallReport): boolean {
    if (stage === 'head' && this.#areStreamsCut && !call.haste) return false;
    const success = { traits: call.traits, number: call.number, latency: call.latency };
    scope.suspects.addSuccess(success);
    if (scope !== this) this.suspects.addSuccess(success);
    if (call.haste !== 'unlike' || !call.isCurrent || call.isStreaming) return false;
    const { accused } = scope.suspects;
    // The dependency may as well have recovered, so each gets a probe before users hear of it.
    for (const suspect of accused) {
      const opening = { to: 'open', reason: suspect.latest.reason, ms: 0 } as const;
      this.#singleOut(scope, suspect, now)?.command(opening, 'restore');
    }
    // A part that has proved too wide goes, whatever is left of it.
    return accused.length > 0 || scope !== this;
  }

  /** An answer from a queue that only its route has is as much a sign of a part as a failure. */
  #failed(scope: Scope, call: Call, report: CallReport): Decision {
    const { circuit, suspects } = scope;
    const { stage, judgement, now } = report;
    const isStale = !call.isCurrent && circuit.state === 'closed';
    if (isStale || (call.isOverdue && stage !== 'overdue')) return circuit.actOn(call, report);

    const failure = failureOf(call, report);
    suspects.noteFailure(call.latency, now);
    const known = suspects.find(failure.pattern);
    const standsOut = known && suspects.standsOut(known);
    const decision = circuit.actOn(call, standsOut ? { ...report, suspect: known } : report);
    if (decision === 'void' && failure.pattern.length === 0) return decision;

    this.#areStreamsCut = call.isStreaming;
    const suspect = suspects.addFailure(failure);
    if (decision === 'single-out') {
      const opening = openingFor(failure.reason, judgement, call);
      this.#singleOut(scope, suspect, now)?.command(opening, triggerOf(call, report));
    }
    return decision;
  }

  /** A part starts from what its suspect has shown. */
  #singleOut({ names, suspects }: Scope, suspect: Suspect, now: number): GatedCircuit | undefined {
    const { failures, since, latest } = suspect;
    const { size, duration } = this.circuit.status().window;
    const learnt = {
      latency: latest.latency.save(),
      arrivals: { count: failures, span: now - since },
      unresponsive: latest.timedOut,
    };
    const record = { window: { size, duration }, streak: failures, learnt };
    const all = [...new Set([...names, ...suspects.namesOf(suspect)])];
    return this.singleOut(suspect, suspects, now, () => new Part(all, this.circuit, record))
      ?.circuit;
  }
}

/** Impatience is the fault of a call's `timeout` alone, and a failure to connect that of no trait. */
function failureOf(call: Call, report: CallReport): Failure {
  const { verdict, stage, givenUp, outcome, now } = report;
  const traits = call.readTraits(true);
  const suspected = isImpatient(call, report) ? traits.patternOf('timeout') : traits.pattern;
  return {
    traits,
    pattern: outcome && failedToConnect(evidenceIn(outcome)) ? [] : suspected,
    number: call.number,
    latency: call.latency,
    at: now,
    reason: verdict === 'success' ? 'overload' : stage === 'overdue' ? 'hang' : 'failures',
    timedOut: givenUp === 'timeout',
  };
}
