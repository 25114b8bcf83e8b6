import type { Call } from '../call/call';
import { evidenceIn, failedToConnect } from '../classify/recognise';
import { Suspects, type Failure, type Suspect } from '../parts/suspects';
import type { Latency } from '../policy/latency';
import { isImpatient, type Decision } from '../policy/policy';
import type { Report } from '../policy/sent-call';
import { MAX_FIRST_BREAK, MAX_PARTS, PART_LIFE, PARTS_TURN, PROBATION } from '../policy/tuning';
import type { PartNews } from './circuit-events';
import { CircuitPart } from './circuit-part';
import type { OriginCircuit } from './origin-circuit';

export type Part = CircuitPart<OriginCircuit>;

/** A whole or a part, with what may turn out to be its own parts. */
type Divisible = Pick<Part, 'names' | 'circuit' | 'suspects'>;

/** A circuit in trouble, and its parts. It finds the one that a call belongs to, and brings it the call's news. */
export class CircuitParts implements Divisible {
  readonly names = [];
  readonly suspects = new Suspects();
  /** The narrowest first. */
  #parts: Part[] = [];
  /** When a call last came that belongs to no part. */
  #otherCallAt = -Infinity;
  /** While streams break off midway, a good beginning is no success. */
  #areStreamsCut = false;

  constructor(readonly circuit: OriginCircuit) {}

  /** Whether there is nothing left to compare a call with. */
  get isEmpty(): boolean {
    return this.#parts.length === 0 && this.suspects.isEmpty;
  }

  list(now: number): Part[] {
    return this.#parts.filter((it) => now - it.calledAt < PART_LIFE);
  }

  find(call: Call): Part | undefined {
    return this.#parts.find(({ pattern }) => call.traits.matches(pattern));
  }

  /** `find`, for a call that has just come. This is when parts are forgotten. */
  route(call: Call, now: number): Part | undefined {
    this.suspects.expire(now);
    for (const part of this.#parts) if (now - part.calledAt >= PART_LIFE) this.#remove(part);
    if (!call.rules.tunesOpening || !call.isTimed) return undefined;
    let part = this.find(call);
    for (; part?.isOver; part = this.find(call)) this.#remove(part);
    if (part) part.calledAt = now;
    else this.#otherCallAt = now;
    return part;
  }

  /** For how much longer the parts' calls, which would fail, leave the probe of the whole to the others. */
  yieldFor(now: number): number {
    const isTheirTurn = ((this.circuit.phase.failedProbes ?? 0) + 1) % PARTS_TURN === 0;
    return isTheirTurn ? 0 : Math.max(0, Math.ceil(this.#otherCallAt + MAX_FIRST_BREAK - now));
  }

  /** Whether a call differs from those for which its part, or else the whole, is stopped. */
  isUnlike(call: Call, part: Part | undefined, route: Latency, now: number): boolean {
    const { suspects } = this;
    if (!call.rules.tunesOpening) return false;
    if (!part) return !suspects.isEmpty && (suspects.hasSpared(route) || suspects.areUnlike(call));
    // A part can be too wide, and take in a route of which nothing bad is known.
    const hasFailed = suspects.failedAt.has(route) || part.suspects.failedAt.has(route);
    const isUntried = !hasFailed && now - route.answeredAt > PROBATION;
    return this.circuit.state === 'closed' && (isUntried || part.suspects.areUnlike(call));
  }

  clear(): void {
    for (const part of this.#parts) this.#remove(part, true);
  }

  report(report: Report<Call>): Decision {
    const { call, judgement, now } = report;
    const scope = this.#scopeOf(call, now);
    if (!scope) return call.admitter?.actOn(report);
    const wasGivenUp = judgement.ending === 'cancellation' || judgement.ending === 'timeout';
    const isAnswer = judgement.verdict === 'success' && !wasGivenUp;
    // An answer from a queue that only its route has is as much a sign of a part as a failure.
    const hasOwnQueue = call.latency.queue?.isRising && !scope.circuit.latency.queue?.isRising;
    const isQueued = isAnswer && hasOwnQueue && !call.isStreaming;
    if (judgement.verdict === 'failure' || isQueued) return this.#failed(scope, report);
    const acquits = isAnswer && this.#succeeded(scope, report);
    return scope.circuit.actOn(acquits ? { ...report, acquits } : report);
  }

  /** A call that left before its part was singled out is news of that part. */
  #scopeOf(call: Call, now: number): Divisible | undefined {
    const part = call.phase?.state === 'closed' ? this.find(call) : undefined;
    if (part || call.admitter === this.circuit) return part ?? this;
    return this.list(now).find((it) => it.circuit === call.admitter);
  }

  /** Says whether it has shown that the failures were those of parts. */
  #succeeded(scope: Divisible, { call, stage, now }: Report<Call>): boolean {
    if (stage === 'head' && this.#areStreamsCut && !call.haste) return false;
    const success = { traits: call.traits, number: call.number, latency: call.latency };
    scope.suspects.addSuccess(success);
    if (scope !== this) this.suspects.addSuccess(success);
    if (call.haste !== 'unlike' || !call.isCurrent || call.isStreaming) return false;
    const { accused } = scope.suspects;
    // The dependency may as well have recovered, so each gets a probe before users hear of it.
    for (const it of accused) this.#singleOut(scope, it, now)?.stop(it.latest.reason, 'restore', 0);
    // A part that has proved too wide goes, whatever is left of it.
    return accused.length > 0 || scope !== this;
  }

  #failed(scope: Divisible, report: Report<Call>): Decision {
    const { circuit, suspects } = scope;
    const { call, stage, now } = report;
    const isStale = !call.isCurrent && circuit.state === 'closed';
    if (isStale || (call.isOverdue && stage !== 'overdue')) return circuit.actOn(report);

    const failure = failureOf(report);
    suspects.failedAt.set(call.latency, now);
    const suspect = suspects.standingOut(failure.pattern);
    const decision = circuit.actOn(suspect ? { ...report, suspect } : report);
    if (decision === 'void' && failure.pattern.length === 0) return decision;

    this.#areStreamsCut = call.isStreaming;
    const grown = suspects.addFailure(failure);
    if (decision === 'single-out') this.#singleOut(scope, grown, now)?.stop(failure.reason, report);
    return decision;
  }

  /** Makes a part of a suspect, unless a part can take it in. It starts from what the suspect has shown. */
  #singleOut(scope: Divisible, suspect: Suspect, now: number): OriginCircuit | undefined {
    const { failures, since, latest } = suspect;
    const names = Object.freeze([...new Set([...scope.names, ...scope.suspects.namesOf(suspect)])]);
    // The rare traits go first, so that most calls are told apart at once.
    const pattern = [...new Set([...scope.suspects.distinction(suspect), ...suspect.pattern])];
    scope.suspects.remove(suspect);
    if (this.#parts.some((part) => this.#widen(part, suspect, now))) return undefined;
    if (this.#parts.length === MAX_PARTS) {
      this.#remove(this.#parts.reduce((a, b) => (b.calledAt < a.calledAt ? b : a)));
    }
    const arrivals = { count: failures, span: now - since };
    const learnt = { latency: latest.latency.save(), arrivals, unresponsive: latest.timedOut };
    const divide = this.circuit.divide.bind(this.circuit, { streak: failures, learnt });
    const part = new CircuitPart(names, pattern, now, divide, this.#tell);
    this.#parts.push(part);
    this.#parts.sort((a, b) => b.pattern.length - a.pattern.length);
    return part.circuit;
  }

  /**
   * A trait such as a date is the same for a while, and so gets into a pattern. The part then loses its
   * calls just as a copy with one other trait begins to fail, and is widened to what the two share.
   */
  #widen(part: Part, { pattern, since }: Suspect, now: number): boolean {
    const shared = part.pattern.filter((hash) => pattern.includes(hash));
    const isCopy = part.calledAt <= since && shared.length === part.pattern.length - 1;
    if (!isCopy || shared.length < 2 || this.suspects.isRefuted(shared, 0)) return false;
    [part.pattern, part.calledAt] = [shared, now];
    return true;
  }

  #remove(part: Part, manual = false): void {
    this.#parts = this.#parts.filter((it) => it !== part);
    part.end(this.circuit.name, manual);
  }

  readonly #tell = (...news: PartNews): void => {
    for (const it of this.circuit.gate.events.observers) it.partChanged?.(this.circuit, ...news);
  };
}

/** Impatience is the fault of a call's `timeout` alone, and a failure to connect that of no trait. */
function failureOf(report: Report<Call>): Failure {
  const { call, stage, judgement, outcome, now: at } = report;
  const { namedTraits: traits, number, latency } = call;
  const suspected = traits.pattern(isImpatient(report) ? 'timeout' : undefined);
  const pattern = outcome && failedToConnect(evidenceIn(outcome)) ? [] : suspected;
  const isQueued = judgement.verdict === 'success';
  const reason = isQueued ? 'overload' : stage === 'overdue' ? 'hang' : 'failures';
  return { traits, number, latency, pattern, at, reason, timedOut: judgement.ending === 'timeout' };
}
