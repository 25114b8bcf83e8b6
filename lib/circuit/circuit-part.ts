import type { ClosedEvent } from '../options/circuit-options';
import { Suspects } from '../parts/suspects';
import type { Pattern } from '../parts/traits';
import { MAX_FIRST_BREAK, MIN_FAILURES } from '../policy/tuning';
import { closedEvent, openedEvent, type CircuitObserver, type PartNews } from './circuit-events';
import { dryRunMark, type CircuitStatus, type PartSnapshot } from './circuit-status';
import type { Transition } from './circuit-status';

/** The calls of one pattern, with a circuit of their own. It tells when they stop and when they go on. */
export class CircuitPart<Circuit extends { status(): CircuitStatus }> implements CircuitObserver {
  readonly suspects = new Suspects();
  readonly circuit: Circuit;
  #hasEnded = false;
  /** The opening that users have heard of, until they hear of its end. */
  #told: CircuitStatus | undefined;

  constructor(
    readonly names: readonly string[],
    public pattern: Pattern,
    public calledAt: number,
    divide: (part: CircuitObserver) => Circuit,
    private readonly tell: (...news: PartNews) => void,
  ) {
    this.circuit = divide(this);
  }

  /** Whether its calls go out, and still fail often. */
  get isFlaky(): boolean {
    const { phase, window } = this.circuit.status();
    return phase.state === 'closed' && window.failures > window.calls / MIN_FAILURES;
  }

  /** One that is flaky stays, since it has learnt which of its runs of failures are chance. */
  get isOver(): boolean {
    return !this.#told && !this.circuit.status().outage && !this.isFlaky;
  }

  /** One that was singled out on suspicion, and has had no call since to bear that out, is no news. */
  snapshot(): PartSnapshot[] {
    const { phase, retryAfter, limit, lastHandled, outage } = this.circuit.status();
    const isDoubtful = !this.#told && (outage?.age ?? 0) > MAX_FIRST_BREAK;
    if (!limit && (phase.state === 'closed' || isDoubtful)) return [];
    const why = lastHandled && { lastHandled };
    return [{ part: this.names, state: phase.state, retryAfter, ...why }];
  }

  changed(_: unknown, transition: Transition): void {
    const { state } = transition.after.phase;
    if (state === 'closed') this.#resume(closedEvent(transition));
    if (state !== 'open' || transition.cause !== 'call' || this.#told || this.#hasEnded) return;
    this.#told = transition.after;
    this.tell('partOpened', { ...openedEvent(transition), part: this.names });
  }

  /** It is being forgotten, by hand or not. */
  end(name: string, manual: boolean): void {
    this.#hasEnded = true;
    if (this.#told) this.#resume({ context: { name }, manual, ...dryRunMark(this.#told) });
  }

  #resume(event: ClosedEvent): void {
    if (!this.#told) return;
    this.#told = undefined;
    this.tell('partClosed', { ...event, part: this.names });
  }
}
