import type { CallTerms } from '../call/gate';
import type { JudgedCall, Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { Settings } from '../options/settings';
import type { Route } from '../parts/routes';
import { Traits } from '../parts/traits';
import type { Latency } from '../policy/latency';
import type { Decision } from '../policy/policy';
import type { Haste, PolicyRules, Report, SentCall } from '../policy/sent-call';
import { Link } from '../support/linked-list';
import { ownValue } from '../support/plain-data';
import type { CircuitEvents } from './circuit-events';
import type { Trigger } from './command';
import type { Phase } from './phase';

/** News of a call, with what users are told of it. */
export interface CallReport extends Report {
  readonly judgement: Judgement;
  readonly outcome: Outcome | undefined;
  /** Whether this success has shown that the trouble was not the whole's. */
  readonly acquits?: boolean;
}

/** The circuit or the part that has admitted a call. */
export interface Admitter {
  readonly phase: Phase;
  /** Has the policy decide on the news, and makes the transition that it calls for. */
  actOn(call: Call, report: CallReport): Decision;
}

/** One call, from its arrival until nothing more can be learnt of it. Only its own methods write its fields. */
export class Call extends Link implements SentCall, JudgedCall {
  /** Grows with each call of a circuit. */
  readonly number: number;
  readonly circuit: { readonly events: CircuitEvents };
  readonly settings: Settings;
  readonly rules: PolicyRules;
  /** A call from `acquire()` has no terms, and so is not timed. */
  readonly isTimed: boolean;
  readonly hasRoute: boolean;
  readonly hasTimeout: boolean;
  context: CircuitContext;
  #terms: CallTerms | undefined;
  #traits: Traits | undefined;
  /** A call that only runs because of `observeOnly` has no admitter. */
  admitter: Admitter | undefined;
  phase: Phase | undefined;
  /** Why it may probe early, if it may. */
  haste: Haste | undefined;
  latency!: Latency;
  admittedAt!: number;
  sentAt!: number;
  waited = 0;
  isWaiting = false;
  isStreaming = false;
  /** Whether it can still be found too slow. */
  isWatched = false;
  /** When it was first seen to have waited for half its patience. */
  noticedAt: number | undefined;
  isOverdue = false;
  hasOvertaken = false;
  /** Whether it has its place in the totals. */
  isCounted = false;

  constructor(
    number: number,
    circuit: Call['circuit'],
    settings: Settings,
    context: CircuitContext,
    terms: CallTerms | undefined,
  ) {
    super();
    this.number = number;
    this.circuit = circuit;
    this.settings = settings;
    this.rules = settings.rules;
    this.isTimed = terms !== undefined;
    this.hasRoute = (terms?.source ?? terms?.traits) !== undefined;
    this.hasTimeout = !!terms?.timeout;
    this.context = context;
    this.#terms = terms;
  }

  /** Whether the phase that admitted it still holds. */
  get isCurrent(): boolean {
    return this.phase !== undefined && this.phase === this.admitter?.phase;
  }

  get isProbing(): boolean {
    return this.phase?.state === 'half-open' && this.isCurrent;
  }

  /** Whether its wait has passed a fixed limit or, if it `wasCancelled`, the patience. */
  wasTooSlow(wasCancelled: boolean): boolean {
    const { slowAfter, seesHangs } = this.rules;
    const limit = slowAfter ?? (wasCancelled && seesHangs ? this.latency.patience : undefined);
    return limit !== undefined && this.waited >= limit && this.isTimed && !this.isStreaming;
  }

  /** Read when they are first asked for. */
  get traits(): Traits {
    return this.#traits ?? this.readTraits(false);
  }

  /** Whatever reading them throws only leaves the call with fewer. */
  readTraits(isNamed: boolean): Traits {
    if (this.#traits?.isNamed) return this.#traits;
    const traits = (this.#traits = new Traits(isNamed));
    try {
      traits.add('timeout', '', this.#terms?.timeout || undefined);
      traits.addFields('', this.#terms?.traits);
      this.#terms?.source?.read(traits, this.context);
    } catch {
      // A malformed request is for `fetch` to reject.
    }
    return traits.seal();
  }

  /** Its route, among those that begin at `start`. */
  routeFrom(start: Route): Route {
    const { source, traits } = this.#terms ?? {};
    let route = start;
    try {
      if (source) route = source.route(route, this.context);
    } catch {
      // As above.
    }
    for (const key in traits) route = route.next(key).next(String(ownValue(traits, key)));
    return route;
  }

  report(error: unknown): void {
    this.circuit.events.report(this.context, error);
  }

  /** It goes out. One that is not admitted does so only in a dry run. */
  begin(now: number, admitter?: Admitter, latency?: Latency, haste?: Haste): void {
    this.admittedAt = this.sentAt = now;
    this.admitter = admitter;
    this.phase = admitter?.phase;
    this.haste = haste;
    if (latency) this.latency = latency;
  }

  /** An attempt goes out. */
  send(now: number): void {
    const { seesHangs, slowAfter } = this.rules;
    this.isWaiting = true;
    this.sentAt = now;
    this.noticedAt = undefined;
    const isJudged = this.isOverdue || this.isCounted;
    this.isWatched = this.isTimed && !isJudged && (seesHangs || slowAfter !== undefined);
  }

  answer(now: number, hasOvertaken: boolean): void {
    this.isWaiting = false;
    this.waited = now - this.sentAt;
    this.hasOvertaken = hasOvertaken;
  }

  /** The rest of a probe's stream is evidence in the closed phase that its head has led to. */
  stream(wasProbe: boolean): void {
    this.isStreaming = true;
    if (wasProbe && this.admitter?.phase.state === 'closed') this.phase = this.admitter.phase;
  }

  /** Its caller has gone, and its answer is still missed. It is kept for that, so it lets go of its caller's data. */
  abandon(): void {
    this.readTraits(true);
    this.#terms = undefined;
    this.context = { name: this.context.name };
  }

  notice(now: number): number {
    return (this.noticedAt ??= now);
  }

  /** It has been found too slow. That `counts` unless its caller does not hold timeouts against the dependency. */
  foundSlow(counts: boolean): void {
    this.isWatched = false;
    this.isOverdue ||= counts;
  }

  counted(): void {
    this.isCounted = true;
  }
}

/** What is behind a change that a call has caused. */
export function triggerOf({ settings, context }: Call, report?: CallReport): Trigger {
  return { cause: 'call', settings, context, outcome: report?.outcome };
}
