import { defaultClassifier, type JudgedCall } from '../classify/failure-classifier';
import { HEALTHY, type CircuitContext, type Judgement, type Outcome } from '../classify/outcome';
import { failedToConnect } from '../classify/recognise';
import { TimeoutError } from '../errors/timeout-error';
import type { CircuitState } from '../options/circuit-state-provider';
import type { Settings } from '../options/settings';
import { readTraits, UNTIMED, type CallTerms } from '../parts/trait-source';
import { Traits } from '../parts/traits';
import type { Latency } from '../policy/latency';
import type { Decision } from '../policy/policy';
import type { Haste, PolicyRules, Report, SentCall } from '../policy/sent-call';
import { LONGEST_WATCH, MIN_WAIT, MOMENT } from '../policy/tuning';
import { Link } from '../support/linked-list';
import type { CallsInFlight } from './calls-in-flight';

/** The circuit or the part that has admitted a call. */
export interface Admitter {
  readonly phase: { readonly state: CircuitState };
  /** Has the policy decide on the news, and makes the transition that it calls for. */
  actOn(report: Report<Call>): Decision;
}

/** What a call needs of the gate that it came through. */
export interface CallGate {
  readonly whole: Admitter;
  readonly inFlight: CallsInFlight;
  readonly events: { guard(context: CircuitContext, call: () => unknown): unknown };
  /** The time. With no timers, this is where it takes effect on the calls in flight. */
  look(): number;
  mayRetry(call: Call): boolean;
  /** Brings news of a call to the circuit that it is about. */
  hear(report: Report<Call>): void;
  /** A call has been answered, so there may be room for those who wait. */
  review(): void;
}

const RELEASE: Judgement = { verdict: 'ignore', ending: 'never-asked' };
const TOO_SLOW = 'The call went unanswered for too long';

/**
 * One call, from its arrival until nothing more can be learnt of it. It is first answered and then ends, or
 * does both at once. Only its own methods write its fields.
 */
export class Call extends Link implements SentCall, JudgedCall {
  readonly rules: PolicyRules;
  readonly isTimed: boolean;
  /** A call that has not been admitted counts nowhere, and only its listener hears how it ends. */
  admitter: Admitter | undefined;
  #listener: ((judgement: Judgement, outcome?: Outcome) => void) | undefined;
  phase: Admitter['phase'] | undefined;
  /** Why it may probe early, if it may. */
  haste: Haste | undefined;
  latency!: Latency;
  admittedAt!: number;
  sentAt!: number;
  waited = 0;
  isWaiting = false;
  isStreaming = false;
  isOverdue = false;
  hasOvertaken = false;
  mayBeImpatient = false;
  /** Whether it can still be found too slow, and when it was first seen to have waited half its patience. */
  isWatched = false;
  noticedAt: number | undefined;
  /** Whether its caller has ended it, and whether it has its place in the totals. */
  isOver = false;
  #isCounted = false;
  #traits: Traits | undefined;

  constructor(
    readonly gate: CallGate,
    /** Grows with each call of a circuit. */
    readonly number: number,
    readonly settings: Settings,
    public context: CircuitContext,
    public terms: CallTerms,
  ) {
    super();
    this.rules = settings.rules;
    this.isTimed = terms !== UNTIMED;
  }

  /** Whether the phase that admitted it still holds. */
  get isCurrent(): boolean {
    return this.phase !== undefined && this.phase === this.admitter?.phase;
  }

  /** Whether it is the probe, and has yet to decide anything. */
  get isProbe(): boolean {
    return this.phase?.state === 'half-open' && this.isCurrent && !this.isOver;
  }

  /** Read when they are first asked for. */
  get traits(): Traits {
    return (this.#traits ??= readTraits(this.terms, this.context, new Traits()));
  }

  get namedTraits(): Traits {
    if (this.#traits?.names) return this.#traits;
    return (this.#traits = readTraits(this.terms, this.context, new Traits(new Map())));
  }

  guard(call: () => unknown): unknown {
    return this.gate.events.guard(this.context, call);
  }

  /** Its route has been found, and whether it is in haste. */
  place(latency: Latency, haste: Haste | undefined): void {
    this.latency = latency;
    this.haste = haste;
  }

  /** It is admitted, in the present phase of `admitter`. */
  begin(now: number, admitter: Admitter): void {
    this.admittedAt = this.sentAt = now;
    this.admitter = admitter;
    this.phase = admitter.phase;
  }

  /** It runs without being admitted. */
  stayOut(listener: (judgement: Judgement, outcome?: Outcome) => void): this {
    [this.admitter, this.#listener] = [undefined, listener];
    return this;
  }

  /** An attempt goes out. */
  send(now = this.gate.look()): void {
    if (!this.admitter || this.isWaiting || this.isOver) return;
    const canBeSlow = this.isTimed && (this.rules.seesHangs || this.rules.slowAfter !== undefined);
    this.isWatched = canBeSlow && !this.isOverdue && !this.#isCounted;
    this.isWaiting = true;
    this.sentAt = now;
    this.noticedAt = undefined;
    this.gate.inFlight.add(this);
  }

  /** An attempt is over. The time from here on, in hooks and waits, is the caller's own. */
  answered(outcome: Outcome): void {
    if (this.isWaiting) this.#stopWaiting(outcome.type === 'result');
  }

  /** It has been answered with `head`, and a stream follows. Anything but a success ends it here. */
  beginStream(head: Outcome): Judgement {
    const judgement = this.#judge(head);
    return this.settle(judgement, head, judgement.verdict === 'success' ? 'head' : 'end');
  }

  /** Judges the outcome, and counts the call unless it has been counted. */
  end(outcome: Outcome): Judgement {
    return this.settle(this.#judge(outcome), outcome);
  }

  /** The call says nothing about the dependency. */
  release(): void {
    this.settle(RELEASE);
  }

  /** It has ended well, with a `result` that needs no judging. */
  succeed(result?: unknown): void {
    this.settle(HEALTHY, { type: 'result', result });
  }

  /** Counts the call by a judgement that has been made. */
  settle(judgement: Judgement, outcome?: Outcome, stage: 'head' | 'end' = 'end'): Judgement {
    if (this.isOver) return judgement;
    this.isOver = stage === 'end';
    this.#listener?.(judgement, outcome);
    if (!this.admitter) return judgement;
    const { verdict, ending } = judgement;
    const now = this.#stopWaiting(ending === 'answer' || ending === 'trouble');
    const wasCancelled = ending === 'cancellation' && this.rules.seesHangs;
    const limit = this.rules.slowAfter ?? (wasCancelled ? this.latency.patience : Infinity);
    if (this.waited >= limit && this.isTimed && !this.isStreaming) this.foundSlow('end', now);
    if (this.#isCounted) return judgement;

    // A part may be that of the impatient, so their timeouts count there. A failure to connect is never their doing.
    const gaveUp = ending === 'timeout' && !this.isStreaming && this.admitter === this.gate.whole;
    this.mayBeImpatient = gaveUp && outcome?.type === 'error' && !failedToConnect(outcome.error);
    const wasProbe = this.isProbe;
    this.#report(stage, judgement, now, outcome);
    if (wasCancelled && verdict !== 'failure') this.#keepIfMissed();
    this.isStreaming ||= stage === 'head';
    // The rest of a probe's stream is evidence in the closed phase that its head has led to.
    if (wasProbe && this.admitter.phase.state === 'closed') this.phase = this.admitter.phase;
    return judgement;
  }

  /** Reports a timeout, unless its options say that those are no failures. At the `end` it counts so too. */
  foundSlow(stage: 'overdue' | 'end', now: number): void {
    if (stage === 'end' ? this.#isCounted : !this.isWatched) return;
    const outcome = { type: 'error', error: new TimeoutError(TOO_SLOW) } as const;
    const judgement = this.#judge(outcome);
    this.isWatched = false;
    if (judgement.verdict !== 'failure') return;
    this.isOverdue ||= stage === 'overdue';
    this.#report(stage, judgement, now, outcome);
  }

  /** When it next needs a look: to be noticed, to be found slow, or to be forgotten. */
  dueAt(now: number, isSilent: boolean): number {
    const { sentAt, rules, latency } = this;
    if (!this.isWatched) return sentAt + LONGEST_WATCH;
    if (rules.slowAfter !== undefined) return sentAt + rules.slowAfter;
    const { patience } = latency;
    if (now < sentAt + patience / 2) return sentAt + patience / 2;
    // After a stall of this process the answer may be in and not yet read, so one look is not enough.
    return Math.max(sentAt + patience, (this.noticedAt ??= now) + (isSilent ? 0 : MOMENT));
  }

  #judge(outcome: Outcome): Judgement {
    return (this.settings.named.classifier ?? defaultClassifier).judge(outcome, this);
  }

  /** With `isHeard` the dependency has said something. Returns the time. */
  #stopWaiting(isHeard: boolean): number {
    const now = this.gate.look();
    if (isHeard) this.gate.inFlight.heard(now);
    if (!this.isWaiting) return now;
    this.hasOvertaken = this.gate.inFlight.remove(this);
    this.isWaiting = false;
    this.waited = now - this.sentAt;
    this.gate.review();
    return now;
  }

  #report(stage: Report['stage'], judgement: Judgement, now: number, outcome?: Outcome): void {
    this.#isCounted ||= stage === 'end';
    this.gate.hear({ call: this, stage, judgement, outcome, now, flight: this.gate.inFlight });
  }

  /** One that was given up after a real wait has still had no answer. It is kept for that, without its caller's data. */
  #keepIfMissed(): void {
    if (!this.isWatched || this.isStreaming) return;
    if (this.waited < Math.max(MIN_WAIT, this.latency.usual)) return;
    this.#traits = this.namedTraits;
    this.terms = {};
    this.context = { name: this.context.name };
    this.gate.inFlight.add(this);
  }
}
