import type { Call } from '../call/call';
import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { ClosedEvent, OpenedEvent, TransitionEvent } from '../options/circuit-options';
import type { OutageStatus } from '../policy/outage';
import type { Report } from '../policy/sent-call';
import { oneOf } from '../support/rules';
import { field } from '../support/values';
import { dryRunMark, type CircuitStatus, type Transition } from './circuit-status';
import { isByHand, type Cause, type Stopped } from './phase';

/** What a listener is given, for each of a registry's events. */
export interface CircuitEventMap {
  /** A circuit opened or was isolated. */
  opened: OpenedEvent;
  /** A circuit admitted the first probe after a break. */
  halfOpened: { context: CircuitContext; dryRun?: true };
  /** A circuit closed. */
  closed: ClosedEvent;
  /** The calls of one part were stopped, while the circuit stays closed. `part` names what singles it out. */
  partOpened: OpenedEvent & { part: readonly string[] };
  /** A part's calls go out again. */
  partClosed: ClosedEvent & { part: readonly string[] };
  /** A call was refused, or would have been but for `observeOnly`. */
  refused: { context: CircuitContext; error: BrokenCircuitError; dryRun?: true };
  /** An admitted call was counted, after `duration` milliseconds. A released one has no `outcome`. */
  settled: { context: CircuitContext; outcome?: Outcome; verdict: Verdict; duration: number };
  /** A callback or listener threw, or something else went wrong that no caller is told of. */
  error: { context: CircuitContext; error: unknown };
}

const TRANSITIONS = ['opened', 'halfOpened', 'closed', 'partOpened', 'partClosed'];
export const EVENT_NAME = oneOf(...TRANSITIONS, 'refused', 'settled', 'error');

type EventName = keyof CircuitEventMap;
export type Listener<Name extends EventName> = (event: CircuitEventMap[Name]) => unknown;

/** News of a part, with the name of its event. */
export type PartNews = News<'partOpened'> | News<'partClosed'>;
type News<Name extends EventName> = [name: Name, event: CircuitEventMap[Name]];

/** How the library's own parts follow a registry's circuits. They hear before users do, and never throw. */
export interface CircuitObserver<Circuit = unknown> {
  added?(circuit: Circuit): void;
  /** A new, reset or restored circuit has met its first caller, whose callbacks now apply. */
  adopted?(circuit: Circuit): void;
  /** The circuit was deleted or evicted. */
  removed?(circuit: Circuit): void;
  changed?(circuit: Circuit, transition: Transition): void;
  partChanged?(circuit: Circuit, ...news: PartNews): void;
  /** A closed circuit has come through its probation, so the next opening is a new outage. */
  outageEnded?(circuit: Circuit, outage: OutageStatus): void;
  /** The circuit is about to be isolated or closed by hand, whether or not that changes anything. */
  steered?(circuit: Circuit, to: 'isolated' | 'closed', cause: Cause): void;
  /** A probe is about to go out. */
  probing?(circuit: Circuit): void;
  /** A call of the current phase has been added to the evidence, and acted on. */
  judged?(circuit: Circuit, report: Report<Call>): void;
}

/** Tells of circuits' news. It runs users' listeners and callbacks so that none can harm a call or a circuit. */
export class CircuitEvents implements CircuitObserver {
  /** The last of them tells users. Lists are replaced, never changed, so one may join or leave while it is called. */
  observers: readonly CircuitObserver[] = [this];
  readonly listeners: { [Name in EventName]?: readonly Listener<Name>[] } = {};
  /** The transitions that are being announced. */
  readonly #announcements: (() => void)[] = [];

  /** Returns the function that ends the observation. */
  observe<Circuit>(observer: CircuitObserver<Circuit>): () => void {
    this.observers = [observer, ...this.observers];
    return () => (this.observers = this.observers.filter((other) => other !== observer));
  }

  on<Name extends EventName>(name: Name, listener: Listener<Name>): () => void {
    const lists = this.listeners as Partial<Record<Name, readonly Listener<Name>[]>>;
    const subscription: Listener<Name> = (event) => listener(event);
    lists[name] = [...(lists[name] ?? []), subscription];
    return () => void (lists[name] = lists[name]?.filter((other) => other !== subscription));
  }

  emit<Name extends EventName>(name: Name, event: CircuitEventMap[Name]): void {
    const context = name === 'error' ? undefined : event.context;
    for (const listener of this.listeners[name] ?? []) this.guard(context, () => listener(event));
  }

  /** Tells a caller's callback and the listeners of a transition, if it is news to them. */
  changed(_: unknown, transition: Transition): void {
    const { cause, before, after, context, settings } = transition;
    const { onOpened, onHalfOpened, onClosed } = settings.named;
    const { state } = after.phase;
    if (cause === 'restore' || (before.phase.state === state && state !== 'open')) return;
    const probe = { context, ...dryRunMark(after) };
    if (state === 'half-open') this.#announce('halfOpened', probe, () => onHalfOpened?.(context));
    else if (state === 'closed') this.#announce('closed', closedEvent(transition), onClosed);
    else this.#announce('opened', openedEvent(transition), onOpened);
  }

  partChanged(_: unknown, ...[name, event]: PartNews): void {
    this.#announce(name, event);
  }

  /** Calls a user's function. If it throws or rejects, that is reported and the result is `undefined`. */
  guard(context: CircuitContext | undefined, call: () => unknown): unknown {
    try {
      const result = call();
      if (typeof field(result, 'then') !== 'function') return result;
      Promise.resolve(result).catch((error: unknown) => this.report(context, error));
    } catch (error) {
      this.report(context, error);
    }
    return undefined;
  }

  /** An error with no context is an `error` listener's own, and must not go back to it. */
  report(context: CircuitContext | undefined, error: unknown): void {
    if (context && this.listeners.error?.length) this.emit('error', { context, error });
    else console.error('[ofetch-breaker]', error);
  }

  /** A transition that a callback causes in turn waits until all have heard of this one, so all hear them in order. */
  #announce<N extends EventName>(name: N, event: CircuitEventMap[N], callback?: Listener<N>): void {
    const waiting = this.#announcements.push(() => {
      this.guard(event.context, () => callback?.(event));
      this.emit(name, event);
    });
    if (waiting > 1) return;
    try {
      for (const announcement of this.#announcements) announcement();
    } finally {
      this.#announcements.length = 0;
    }
  }
}

export function openedEvent(transition: Transition): OpenedEvent {
  const { duration: breakDuration, reason, summary } = transition.after.phase as Stopped;
  return { ...eventOf(transition, transition.after), breakDuration, reason, summary };
}

export function closedEvent(transition: Transition): ClosedEvent {
  const { limit } = transition.after;
  return { ...eventOf(transition, transition.before), ...(limit && { limit }) };
}

function eventOf({ cause, context, outcome }: Transition, stopped: CircuitStatus): TransitionEvent {
  return { context, ...(outcome && { outcome }), manual: isByHand(cause), ...dryRunMark(stopped) };
}
