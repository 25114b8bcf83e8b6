import type { ClosedEvent } from '../options/circuit-options';
import { MAX_FIRST_BREAK, MIN_FAILURES } from '../policy/tuning';
import { closedEvent, openedEvent, type CircuitEvents } from './circuit-events';
import type { CircuitObserver, PartNews } from './circuit-events';
import type { CircuitStatus, PartSnapshot, Transition } from './circuit-status';
import { dryRunMark } from './dry-run';

/** Follows the circuit of a part, and tells when its calls stop and when they go on. */
export class PartWatch implements CircuitObserver {
  #hasEnded = false;
  /** The opening that users have heard of, until they hear of its end. */
  #told: CircuitStatus | undefined;

  constructor(
    private readonly part: readonly string[],
    private readonly whole: { readonly name: string },
    private readonly events: CircuitEvents,
  ) {}

  /** One that was singled out on suspicion, and has had no call since to bear that out, is no news. */
  snapshot(status: CircuitStatus): PartSnapshot | undefined {
    const { phase, retryAfter, limit, lastHandled, outage } = status;
    const isDoubtful = !this.#told && (outage?.age ?? 0) > MAX_FIRST_BREAK;
    if (!limit && (phase.state === 'closed' || isDoubtful)) return undefined;
    return { part: this.part, state: phase.state, retryAfter, ...(lastHandled && { lastHandled }) };
  }

  changed(_: unknown, transition: Transition): void {
    const { state } = transition.after.phase;
    if (state === 'closed') this.#resume(closedEvent(transition));
    if (state !== 'open' || transition.cause !== 'call' || this.#told || this.#hasEnded) return;
    this.#told = transition.after;
    this.#tell('partOpened', { ...openedEvent(transition), part: this.part });
  }

  /** The part is being forgotten, by hand or not. */
  end(manual: boolean): void {
    const context = { name: this.whole.name };
    this.#hasEnded = true;
    if (this.#told) this.#resume({ context, manual, ...dryRunMark(this.#told) });
  }

  #resume(event: ClosedEvent): void {
    if (!this.#told) return;
    this.#told = undefined;
    this.#tell('partClosed', { ...event, part: this.part });
  }

  #tell(...news: PartNews): void {
    for (const observer of this.events.observers) observer.partChanged?.(this.whole, ...news);
  }
}

/** Whether a part's calls go out, and still fail often. */
export function isFlaky({ phase, window }: CircuitStatus): boolean {
  return phase.state === 'closed' && window.failures > window.calls / MIN_FAILURES;
}
