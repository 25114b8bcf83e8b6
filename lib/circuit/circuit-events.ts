import type { CircuitContext, Outcome, Verdict } from '../classify/outcome';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { ClosedEvent, OpenedEvent } from '../options/circuit-options';
import { callSafely } from '../support/call-safely';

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

export type CircuitEventName = keyof CircuitEventMap;
export type Listener<Name extends CircuitEventName> = (event: CircuitEventMap[Name]) => unknown;

type Listeners = { readonly [Name in CircuitEventName]: readonly Listener<Name>[] };

const NO_LISTENERS: Listeners = {
  opened: [],
  halfOpened: [],
  closed: [],
  partOpened: [],
  partClosed: [],
  refused: [],
  settled: [],
  error: [],
};

export const EVENT_NAMES = Object.keys(NO_LISTENERS);

/** Runs users' listeners and callbacks, so that none of them can harm a call or a circuit. */
export class CircuitEvents {
  /** Replaced, never changed, so a listener may subscribe or leave while it is called. */
  #listeners = NO_LISTENERS;
  /** Set while a transition is being announced. */
  #announcements: (() => void)[] | undefined;

  /** Whether anyone listens to every call. */
  get hearsCalls(): boolean {
    return this.#listeners.settled.length > 0;
  }

  on<Name extends CircuitEventName>(name: Name, listener: Listener<Name>): () => void {
    const subscription: Listener<Name> = (event) => listener(event);
    const set = (list: readonly Listener<Name>[]): void => {
      this.#listeners = { ...this.#listeners, [name]: list };
    };
    set([...this.#listeners[name], subscription]);
    return () => {
      set(this.#listeners[name].filter((other) => other !== subscription));
    };
  }

  emit<Name extends CircuitEventName>(name: Name, event: CircuitEventMap[Name]): void {
    const context = name === 'error' ? undefined : event.context;
    for (const listener of this.#listeners[name]) this.guard(context, listener, event);
  }

  /**
   * Tells a caller's callback, then the listeners, of a transition. One that they cause in turn waits
   * until all have heard of this one, so everyone hears transitions in the order they happened.
   */
  announce<Name extends CircuitEventName>(
    name: Name,
    event: CircuitEventMap[Name],
    callback?: Listener<Name>,
  ): void {
    const queue = (this.#announcements ??= []);
    const waiting = queue.push(() => {
      if (callback) this.guard(event.context, callback, event);
      this.emit(name, event);
    });
    if (waiting > 1) return;
    try {
      for (const announcement of queue) announcement();
    } finally {
      this.#announcements = undefined;
    }
  }

  /** Calls a user's function. If it throws or rejects, that is reported and the result is `undefined`. */
  guard<Arg>(context: CircuitContext | undefined, fn: (arg: Arg) => unknown, arg: Arg): unknown {
    return callSafely(fn, arg, (error) => {
      this.report(context, error);
    });
  }

  /** An error with no context is an `error` listener's own, and must not go back to it. */
  report(context: CircuitContext | undefined, error: unknown): void {
    if (context && this.#listeners.error.length > 0) this.emit('error', { context, error });
    else console.error('[ofetch-breaker]', error);
  }
}
