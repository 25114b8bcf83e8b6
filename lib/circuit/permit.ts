import { HEALTHY, type Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { timedOutConnecting } from '../classify/recognise';
import type { Settings } from '../options/settings';
import type { Health } from '../policy/health';
import type { Link } from '../support/linked-list';
import { judgeAsTimeout } from './judge-as-timeout';
import type { Phase } from './phase';

/** The circuit, as its permits see it. */
export interface PermitIssuer {
  readonly phase: Phase;
  readonly lastReading: number;
  now(): number;
  report(context: CircuitContext, error: unknown): void;
  /** Has `permit.countAsSlow` called after `ms`, unless the link is unlinked first. */
  watch(permit: Permit, now: number, ms: number): Link;
  countSlowCalls(now: number): void;
  onAnswered(): void;
  /** A probe passes at the head of its stream, so that a long stream blocks nobody. */
  actOn(permit: Permit, judgement: Judgement, outcome: Outcome, now: number): void;
  onEnded(permit: Permit, judgement: Judgement, outcome: Outcome | undefined, now: number): void;
}

/** What a permit is issued for. */
export interface PermitTerms {
  readonly context: CircuitContext;
  /** The caller's settings, which judge the outcome. */
  readonly settings: Settings;
  /** Where the call is evidence. */
  readonly health: Health;
  /** Grows with each permit of a circuit. */
  readonly number: number;
  readonly kind: number;
  /** Whether the call can be found slow or hung. One from `acquire()` may last any time. */
  readonly isWatched: boolean;
}

const RELEASE: Judgement = { ...HEALTHY, verdict: 'ignore', ending: 'never-asked' };

/** Permission to make one call. Settle it with one of its three methods; only the first counts. */
export class Permit {
  /** @internal */
  declare readonly circuit: PermitIssuer;
  /** @internal */
  declare readonly context: CircuitContext;
  /** @internal */
  declare readonly settings: Settings;
  /** @internal */
  declare readonly number: number;
  /** @internal */
  declare readonly kind: number;
  readonly #health: Health;
  readonly #isWatched: boolean;
  #phase: Phase;
  /** A permit that is never started, as in a dry run, counts for nothing. A retry goes back to `sent`. */
  #stage: 'sent' | 'answered' | 'streaming' | 'over' = 'over';
  #admittedAt: number | undefined;
  #startedAt: number | undefined;
  /** The milliseconds that the latest attempt waited for its answer. */
  #waited: number | undefined;
  #isHeard = false;
  #watch: Link | undefined;

  /** @internal */
  constructor(circuit: PermitIssuer, terms: PermitTerms) {
    this.circuit = circuit;
    this.context = terms.context;
    this.settings = terms.settings;
    this.number = terms.number;
    this.kind = terms.kind;
    this.#health = terms.health;
    this.#isWatched = terms.isWatched;
    this.#phase = circuit.phase;
  }

  /** The call succeeded. */
  succeed(): void {
    this.settle(HEALTHY, { type: 'result', result: undefined });
  }

  /** The call ended in `error`. That is classified like any other, so a 404 trips nothing. */
  fail(error: unknown): void {
    if (!this.isOver) this.end({ type: 'error', error });
  }

  /** The call says nothing about the dependency: it was never made, or was abandoned. */
  release(): void {
    this.settle(RELEASE);
  }

  /** @internal The phase that the call is evidence in. */
  get phase(): Phase {
    return this.#phase;
  }

  /** @internal When the call was admitted, and when its latest attempt went out, if it is timed. */
  get admittedAt(): number | undefined {
    return this.#admittedAt;
  }

  /** @internal */
  get startedAt(): number | undefined {
    return this.#startedAt;
  }

  /** @internal */
  get isOver(): boolean {
    return this.#stage === 'over';
  }

  /** @internal */
  get isProbe(): boolean {
    return this.#phase.state === 'half-open' && !this.isOver;
  }

  /** @internal */
  get mayRetry(): boolean {
    const { state } = this.circuit.phase;
    if (this.settings.named.observeOnly) return state !== 'isolated';
    return state === 'closed' && this.#phase.state === 'closed';
  }

  /** @internal The call goes out. Without `now`, it is not timed. */
  start(now: number | undefined): void {
    const { slowAfter, seesHangs } = this.settings.policy;
    this.#stage = 'sent';
    this.#isHeard = false;
    this.#admittedAt ??= now;
    this.#startedAt = now;
    if (slowAfter !== undefined && now !== undefined && this.#isWatched) {
      this.#watch = this.circuit.watch(this, now, slowAfter);
    }
    if (this.#isCurrent) this.#health.sent(this, this.#isWatched && seesHangs);
  }

  /** @internal */
  answered(outcome: Outcome): void {
    const now = this.#startedAt === undefined ? undefined : this.circuit.now();
    if (now !== undefined) this.circuit.countSlowCalls(now);
    if (this.#stage !== 'sent') return;
    this.#stopWaiting(now);
    if (outcome.type === 'result' && this.#isCurrent) this.#hear();
    this.circuit.onAnswered();
  }

  /** @internal */
  retried(): void {
    if (this.#stage !== 'answered') return;
    this.start(this.#startedAt === undefined ? undefined : this.circuit.now());
  }

  /** @internal */
  beginStream(head: Outcome): Judgement {
    const judgement = this.settings.classifier.judge(head, this);
    if (judgement.verdict === 'success') this.answered(head);
    else this.settle(judgement, head);
    if (this.#stage !== 'answered') return judgement;

    const now = this.circuit.now();
    const isProbing = this.isProbe && this.#isCurrent;
    this.#stage = 'streaming';
    this.#learn(now);
    this.circuit.actOn(this, judgement, head, now);
    // The rest of a probe's stream is evidence in the closed phase that its head has led to.
    if (isProbing && this.circuit.phase.state === 'closed') this.#phase = this.circuit.phase;
    if (this.#isCurrent) this.#health.evidence.streamBegan();
    return judgement;
  }

  /** @internal */
  end(outcome: Outcome): Judgement {
    const judgement = this.settings.classifier.judge(outcome, this);
    this.settle(judgement, outcome);
    return judgement;
  }

  /** @internal */
  settle(judgement: Judgement, outcome?: Outcome): void {
    // Reading the clock is a third of a call's cost, and a busy circuit has read it a few calls ago.
    const isRoutine =
      this.#startedAt === undefined &&
      judgement.verdict === 'success' &&
      !this.settings.policy.datesCalls;
    const now = isRoutine ? this.circuit.lastReading : this.circuit.now();
    this.circuit.countSlowCalls(now);
    if (this.#stage === 'over') return;
    if (this.#stage === 'sent') this.#stopWaiting(now);
    const isGivenUp = judgement.ending === 'timeout' || judgement.ending === 'cancellation';
    if (isGivenUp && this.#stage === 'answered') this.#countGivenUp(judgement, outcome, now);
    else this.#count(judgement, outcome, now);
  }

  /** @internal Counts the call as a timeout, unless its caller does not hold those against the dependency. */
  countAsSlow(now: number): boolean {
    const slow = judgeAsTimeout(this, 'The call ran longer than slowCallDuration');
    if (!slow || this.isOver) return false;
    if (this.#stage === 'sent') this.#stopWaiting(now);
    this.#count(slow.judgement, slow.outcome, now);
    return true;
  }

  /** @internal */
  report(error: unknown): void {
    this.circuit.report(this.context, error);
  }

  /** @internal Hands the call's last word to its circuit. */
  protected tell(judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    this.circuit.onEnded(this, judgement, outcome, now);
  }

  get #isCurrent(): boolean {
    return this.#phase === this.circuit.phase;
  }

  #hear(): void {
    if (!this.#isHeard) this.#health.heard(this);
    this.#isHeard = true;
  }

  #stopWaiting(now: number | undefined): void {
    this.#stage = 'answered';
    this.#watch?.unlink();
    if (now !== undefined && this.#startedAt !== undefined) {
      // A clock may step back.
      this.#waited = Math.max(0, now - this.#startedAt);
    }
    if (this.#isCurrent) this.#health.returned();
  }

  /** What a call with no answer says of the dependency depends on how long it waited for one. */
  #countGivenUp(judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    const { policy } = this.settings;
    const [health, waited] = [this.#health, this.#waited];
    const isTooSoon = waited !== undefined && !policy.hasWaited(health, this, waited);
    if (isTooSoon && this.#isCurrent) health.withdraw(this);

    let saysNothing: boolean;
    if (judgement.ending === 'timeout') {
      health.timedOut(now);
      const isImpatient = waited !== undefined && policy.isImpatient(health, this, waited, now);
      const error = outcome?.type === 'error' && outcome.error;
      saysNothing = isImpatient && judgement.verdict === 'failure' && !timedOutConnecting(error);
    } else {
      const isOverdue = this.#isWatched && (waited ?? 0) >= policy.patience(health, this);
      if (isOverdue && this.countAsSlow(now)) return;
      saysNothing = health.isUnresponsive && judgement.verdict === 'success';
    }
    this.#count(saysNothing ? { ...judgement, verdict: 'ignore' } : judgement, outcome, now);
  }

  #count(judgement: Judgement, outcome: Outcome | undefined, now: number): void {
    const wasStreaming = this.#stage === 'streaming';
    this.#stage = 'over';
    const isAnswer = judgement.verdict === 'success' && judgement.ending !== 'cancellation';
    if (isAnswer && !wasStreaming) this.#learn(now);
    if (this.#isCurrent) this.#addEvidence(judgement, wasStreaming, now);
    this.tell(judgement, outcome, now);
  }

  /** Latency is worth knowing whichever phase admitted the call. */
  #learn(now: number): void {
    const sentAt = this.#startedAt;
    if (sentAt === undefined) return;
    this.#health.learn(this.kind, sentAt, this.#isWatched ? this.#waited : undefined, now);
  }

  #addEvidence({ verdict, ending }: Judgement, wasStreaming: boolean, now: number): void {
    const health = this.#health;
    const { evidence } = health;
    if (wasStreaming) evidence.streamEnded();
    else if (ending === 'answer' || ending === 'trouble') this.#hear();
    else if (ending === 'timeout' && verdict === 'failure') health.unheard();
    else if (ending !== 'timeout' && ending !== 'cancellation') health.withdraw(this);

    if (verdict === 'failure') {
      if (!wasStreaming) evidence.creditStreams(health.arrivals.count, now);
      health.addFailure(this, ending === 'timeout', now);
    } else if (verdict === 'success') {
      if (ending === 'cancellation') evidence.addCancellation(now, wasStreaming);
      else evidence.addSuccess(now);
    }
  }
}
