import type { Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import { failedToConnect } from '../classify/recognise';
import { TimeoutError } from '../errors/timeout-error';
import { BLIP, MIN_WAIT } from '../policy/tuning';
import type { Call, CallReport } from './call';
import { CallsInFlight } from './calls-in-flight';
import type { CircuitEvents } from './circuit-events';
import { CircuitParts } from './circuit-parts';
import { CircuitSetup, type SetupHost, type SetupOwner } from './circuit-setup';
import type { DryRun } from './dry-run';
import type { Whole } from './part';
import type { PermitIssuer } from './permit';
import type { Waiters } from './waiters';

const TOO_SLOW = 'The call went unanswered for too long';

/** Follows a dependency's calls from when they go out, and brings news of each to the circuit that it is about. */
export class CallTracker implements PermitIssuer {
  readonly setup: CircuitSetup;
  readonly events: CircuitEvents;
  protected readonly whole: Whole;
  protected readonly inFlight = new CallsInFlight();
  /** Absent while all is well, so that no traits are read. */
  protected parts: CircuitParts | undefined;
  protected waiters: Waiters | undefined;
  protected dryRun: DryRun | undefined;

  constructor(whole: Whole & SetupOwner, host: SetupHost) {
    this.whole = whole;
    this.setup = new CircuitSetup(whole, host);
    this.events = host.events;
  }

  /** With no timers, this is where time takes effect on the calls in flight. Returns the time. */
  look(isOnlyAsked = false): number {
    const now = this.#lookForSlowCalls();
    const overdue = this.inFlight.takeOverdue(now, isOnlyAsked);
    if (overdue) this.#countAsSlow(overdue, 'overdue', now);
    return now;
  }

  mayRetry(call: Call): boolean {
    const { state } = this.whole;
    if (call.settings.named.observeOnly) return state !== 'isolated';
    const isPartStopped = (this.parts?.find(call)?.circuit.state ?? 'closed') !== 'closed';
    return state === 'closed' && call.phase?.state === 'closed' && !isPartStopped;
  }

  sent(call: Call, now = this.setup.clock.now()): void {
    if (!call.admitter || call.isWaiting) return;
    call.send(now);
    this.inFlight.add(call);
  }

  answered(call: Call, isHeard: boolean): number {
    const now = this.#lookForSlowCalls();
    this.inFlight.answer(call, now, isHeard);
    this.waiters?.review();
    return now;
  }

  judged(call: Call, stage: 'head' | 'end', judgement: Judgement, outcome?: Outcome): void {
    const { ending } = judgement;
    const now = this.answered(
      call,
      !!call.admitter && (ending === 'answer' || ending === 'trouble'),
    );
    if (!call.admitter) this.dryRun?.judged(call, stage, judgement, now);
    else if (call.wasTooSlow(ending === 'cancellation')) this.#countAsSlow([call], 'end', now);
    if (!call.admitter || call.isCounted) return;

    const wasProbe = stage === 'head' && call.isProbing;
    this.#report(call, stage, judgement, outcome, now);
    if (stage === 'head') call.stream(wasProbe);
    else if (ending === 'cancellation' && judgement.verdict !== 'failure') this.#keepIfMissed(call);
  }

  /** A call that was given up after a real wait has still had no answer. */
  #keepIfMissed(call: Call): void {
    const { isWatched, isStreaming, rules, waited, latency } = call;
    if (!isWatched || isStreaming || !rules.seesHangs) return;
    if (waited < Math.max(MIN_WAIT, latency.usual)) return;
    call.abandon();
    this.inFlight.add(call);
  }

  #lookForSlowCalls(): number {
    const now = this.setup.clock.now();
    const slow = this.inFlight.look(now);
    if (slow) this.#countAsSlow(slow, 'end', now);
    return now;
  }

  /** Reports timeouts, unless a call's options say that those are no failures. At the `end` they count so too. */
  #countAsSlow(calls: Call[], stage: 'overdue' | 'end', now: number): void {
    for (const call of calls) {
      if (stage === 'end' ? call.isCounted : !call.isWatched) continue;
      const outcome = { type: 'error', error: new TimeoutError(TOO_SLOW) } as const;
      const judgement = call.settings.classifier.judge(outcome, call);
      const isFailure = judgement.verdict === 'failure';
      call.foundSlow(isFailure && stage === 'overdue');
      if (isFailure) this.#report(call, stage, judgement, outcome, now, true);
    }
  }

  #report(
    call: Call,
    stage: CallReport['stage'],
    judgement: Judgement,
    outcome: Outcome | undefined,
    now: number,
    isSlow = false,
  ): void {
    const { verdict, ending } = judgement;
    const report: CallReport = {
      stage,
      verdict,
      givenUp: ending === 'timeout' || ending === 'cancellation' ? ending : undefined,
      now,
      answeredAt: this.inFlight.answeredAt,
      inFlight: this.inFlight.waiting,
      isLast: verdict !== 'success' && !this.inFlight.hasCompany(call),
      mayBeImpatient: ending === 'timeout' && !isSlow && this.#mayBeImpatient(call, outcome),
      judgement,
      outcome,
    };
    if (stage === 'end') call.counted();
    const parts = call.rules.tunesOpening ? this.#partsFor(call, report) : undefined;
    const decision = parts ? parts.report(call, report) : call.admitter?.actOn(call, report);
    this.waiters?.review();
    if (stage !== 'end' || !this.events.hearsCalls) return;
    this.events.emit('settled', {
      context: call.context,
      outcome,
      verdict: decision === 'void' ? 'ignore' : verdict,
      duration: now - call.admittedAt,
    });
  }

  /** Calls are compared from a failure on, and while one is kept waiting, which may turn out to be one. */
  #partsFor(call: Call, { verdict, now }: CallReport): CircuitParts | undefined {
    const isTrouble = verdict === 'failure' || this.inFlight.oldestFor(now) > BLIP;
    if (isTrouble && (call.hasRoute || call.hasTimeout))
      this.parts ??= new CircuitParts(this.whole);
    else if (!isTrouble && this.parts?.isEmpty) this.parts = undefined;
    return this.parts;
  }

  /** A part may be that of the impatient, so their timeouts count there. A failure to connect is never their doing. */
  #mayBeImpatient(call: Call, outcome: Outcome | undefined): boolean {
    if (call.isStreaming || call.admitter !== this.whole) return false;
    return outcome?.type === 'error' && !failedToConnect(outcome.error);
  }
}
