import { Arrivals, type ArrivalsRecord } from './arrivals';
import { CallKinds, routeOf } from './call-kinds';
import { ConcurrencyLimit } from './concurrency-limit';
import { Evidence, MIN_FAILURES, type EvidenceRecord } from './evidence';
import { FIRST_PATIENCE, Latency, MIN_PATIENCE, type LatencyRecord } from './latency';
import { Outage, type OutageRecord } from './outage';
import type { WindowShape } from './sampling-window';
import type { SentCall } from './sent-call';
import { HANG_CALLS, Silence } from './silence';

/** Past this many recent calls, a healthy circuit times one in `SAMPLE`: it learns as much from those. */
const BUSY = 10_000;
const SAMPLE = 32;
/** A call that goes out this soon after a sign of trouble goes out within it. */
const TROUBLE_SPAN = 1000;

/** What a circuit has learnt beyond its window and its streak, stored. */
export interface LearntRecord extends Pick<EvidenceRecord, 'score' | 'failingFor'> {
  latency: LatencyRecord;
  arrivals: ArrivalsRecord;
  unresponsive: boolean;
  outage?: OutageRecord;
}

/** Health, stored. Kinds of call stay out, because they are made from paths and credentials. */
export interface HealthRecord extends Pick<EvidenceRecord, 'window' | 'streak'> {
  limit?: number;
  learnt?: LearntRecord;
}

/** What may be read of a circuit's health from outside it. */
export interface HealthView {
  readonly evidence: Pick<Evidence, 'window' | 'streak' | 'streakSince' | 'failingSince'>;
  readonly outage: Pick<Outage, 'since' | 'relapses' | 'isTolerated'> | undefined;
  readonly kinds: Pick<CallKinds, 'haveSparedOne'> | undefined;
  readonly inFlight: number;
  latencyOf(kind: number): Pick<Latency, 'usual' | 'patience'>;
  silentFor(now: number): number;
}

/** All that a circuit knows of its dependency. Its size is bounded, whatever the calls. */
export class Health {
  readonly arrivals = new Arrivals();
  readonly #latency = new Latency();
  #evidence: Evidence;
  #kinds: CallKinds | undefined;
  #silence: Silence | undefined;
  #outage: Outage | undefined;
  #limit: ConcurrencyLimit | undefined;
  #inFlight = 0;
  #isUnresponsive = false;
  /** When the first timeout since the latest answer came. */
  #timingOutSince: number | undefined;
  /** When calls were last seen to be failing, hanging or refused. */
  #troubleAt: number | undefined;

  constructor(shape: WindowShape) {
    this.#evidence = new Evidence(shape);
  }

  static restore({ window, streak, limit, learnt }: HealthRecord, savedAt: number): Health {
    const health = new Health(window);
    health.#evidence = Evidence.restore({ ...learnt, window, streak }, savedAt);
    if (!learnt) return health;
    health.#latency.restore(learnt.latency);
    health.arrivals.restore(learnt.arrivals, savedAt);
    health.#isUnresponsive = learnt.unresponsive;
    health.#outage = learnt.outage && Outage.restore(learnt.outage, savedAt);
    if (limit && learnt.outage) {
      health.#limit = new ConcurrencyLimit(savedAt, learnt.outage.timedOut, limit);
    }
    return health;
  }

  get evidence(): Evidence {
    return this.#evidence;
  }

  get kinds(): CallKinds | undefined {
    return this.#kinds;
  }

  get outage(): Outage | undefined {
    return this.#outage;
  }

  /** The calls of the current phase that are waiting for an answer. */
  get inFlight(): number {
    return this.#inFlight;
  }

  /** Whether a call has timed out or hung since the dependency last answered. */
  get isUnresponsive(): boolean {
    return this.#isUnresponsive;
  }

  /** The latency of one kind of call if that is known, else of all. */
  latencyOf(kind: number): Latency {
    return this.#kinds?.latencyOf(kind) ?? this.#latency;
  }

  /** For how long calls have been going out with few or no answers. */
  silentFor(now: number): number {
    return this.#silence?.waitOf(1, now) ?? 0;
  }

  /** The calls that may be in flight, while there is a limit. */
  limitAt(now: number): number | undefined {
    return this.#limit?.isOver(now, this.arrivals.perSecond(now), this.#latency.patience)
      ? undefined
      : this.#limit?.calls;
  }

  /** Counts an arrival, and says whether to time it. Not timing one spares it a reading of the clock. */
  arrive(): boolean {
    const count = this.arrivals.add();
    if (count < BUSY || count % SAMPLE === 0) return true;
    return this.#evidence.score > 0 || !!this.#outage || !!this.#silence?.isNoticed;
  }

  /** Lets time pass, and says whether that has ended an outage. */
  age(now: number): boolean {
    this.arrivals.age(now);
    if (!this.#outage) return false;
    if (!this.limitAt(now)) this.#limit = undefined;
    if (this.#limit || !this.#outage.isOver(now)) return false;
    this.#outage = undefined;
    this.#evidence.endProbation();
    return true;
  }

  /** A call has gone out. `listened` if its silence should count. */
  sent(call: SentCall, listened: boolean): void {
    this.#inFlight++;
    if (!listened) return;
    if (call.kind && call.startedAt !== undefined) this.#kinds?.sent(call.kind, call.startedAt);
    if (this.#silence) this.#silence.add(call);
    else if (call.startedAt !== undefined) this.#silence = new Silence(call.kind, call.startedAt);
  }

  /** A call is no longer waited for. */
  returned(): void {
    this.#inFlight--;
  }

  /** The dependency has said something, good or bad. */
  heard(call: SentCall): void {
    if (this.#silence?.isEndedBy(call)) this.#silence = undefined;
    this.#isUnresponsive = false;
    this.#timingOutSince = undefined;
  }

  /** A call has timed out, whether or not that is held against the dependency. */
  timedOut(now: number): void {
    this.#timingOutSince ??= now;
  }

  timingOutFor(now: number): number {
    return now - (this.#timingOutSince ?? now);
  }

  /** The dependency has let a call wait too long. */
  unheard(): void {
    this.#isUnresponsive = true;
  }

  /** The call was given up too soon for its silence to mean anything. */
  withdraw(call: SentCall): void {
    this.#silence?.withdraw(call);
  }

  /** Says whether the calls since the latest answer show a hang, and if so starts listening afresh. */
  noticeHang(now: number): boolean {
    const silence = this.#silence;
    if (!silence) return false;
    if (silence.waitOf(HANG_CALLS, now) >= TROUBLE_SPAN) this.#troubleAt = now;
    if (silence.waitOf(1, now) < MIN_PATIENCE / 2) return false;
    if (!silence.hasOutlasted(this.#patienceWith(silence.kinds), now)) return false;
    // The last of the calls must have had its chance too, or two slow calls and a burst would be a hang.
    const enough = Math.min(HANG_CALLS, this.#limit?.calls ?? Infinity);
    if (silence.waitOf(enough, now) < 2 * this.#latency.usual + 100) return false;
    if (this.#kinds?.haveOneAnswering(now)) return false;
    for (const kind of silence.kinds) if (kind) this.#kinds?.addFailure(kind);
    this.#silence = undefined;
    return true;
  }

  /** A call was answered well after `ms`, if its length means anything. */
  learn(kind: number, sentAt: number, ms: number | undefined, now: number): void {
    if (this.#outage) {
      const { usual } = this.latencyOf(kind);
      this.#outage.succeeded(sentAt, ms, usual);
      this.#limit?.succeeded(ms ?? 0, usual, this.#inFlight, now);
    }
    if (ms === undefined) return;
    const well = !this.#outage && !this.#isUnresponsive;
    this.#latency.learn(ms, now, well);
    if (!kind) return;
    const isWithinTrouble = sentAt - (this.#troubleAt ?? -Infinity) <= TROUBLE_SPAN;
    (this.#kinds ??= new CallKinds())
      .addSuccess(kind, sentAt, isWithinTrouble)
      .learn(ms, now, well);
  }

  addFailure({ kind, startedAt }: SentCall, timedOut: boolean, now: number): void {
    this.#evidence.addFailure(now);
    this.#outage?.failed();
    if (this.#evidence.score >= MIN_FAILURES - 1) this.#troubleAt = now;
    if (kind) (this.#kinds ??= new CallKinds()).addFailure(kind);
    if (timedOut) this.#limit?.timedOut(startedAt ?? now, now);
    else if (!this.#outage?.isTolerated(now)) this.#limit?.failed(now);
  }

  /** A call came while calls were stopped or limited. */
  turnedAway(kind: number, now: number): void {
    this.#limit?.refused(now);
    this.#outage?.refused(now, kind, this.#kinds);
    this.#troubleAt = now;
  }

  /** Calls are being stopped. That begins an outage, or goes on with one. */
  opened(now: number): void {
    (this.#outage ??= new Outage(now)).opened(now, this.#isUnresponsive);
    this.#limit = this.#silence = undefined;
    this.#inFlight = 0;
  }

  /** A probe has closed the circuit. A dependency that has relapsed before gets its calls back slowly. */
  recovered(now: number, failedProbes: number, limit: number | undefined): void {
    const outage = this.#outage;
    this.clear(true);
    this.#outage = outage;
    outage?.closed(now, failedProbes);
    this.#evidence.beginProbation();
    if (limit && outage?.callsForLimit)
      this.#limit = new ConcurrencyLimit(now, outage.timedOut, limit);
  }

  /** Forgets the trouble, and keeps what is known of the dependency's ways. */
  clear(isNewPhase: boolean, keepEvidence = false): void {
    if (!keepEvidence) this.#evidence = new Evidence(this.#evidence.window);
    if (isNewPhase) this.#inFlight = 0;
    this.#outage = this.#limit = this.#silence = this.#timingOutSince = undefined;
    this.#isUnresponsive = false;
  }

  save(now: number): HealthRecord {
    const { window, streak, ...score } = this.#evidence.save(now);
    const limit = this.limitAt(now);
    const learnt = {
      ...score,
      latency: this.#latency.save(),
      arrivals: this.arrivals.save(now),
      unresponsive: this.#isUnresponsive,
      ...(this.#outage && { outage: this.#outage.save(now) }),
    };
    return { window, streak, ...(limit && { limit }), learnt };
  }

  /** The middle one of the calls' own. A kind that has never answered may be slow by nature. */
  #patienceWith(waiting: number[]): number {
    const kinds = this.#kinds;
    const areTooMany = kinds?.hasManyRoutes && new Set(waiting.map(routeOf)).size > 2;
    const each = waiting.map((kind) =>
      kind && !areTooMany && !kinds?.latencyOf(kind)
        ? FIRST_PATIENCE
        : this.latencyOf(kind).patience,
    );
    return each.sort((a, b) => a - b)[each.length >> 1];
  }
}
