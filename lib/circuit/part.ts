import type { ClosedEvent, OpenedEvent } from '../options/circuit-options';
import { Suspects } from '../parts/suspects';
import type { Latency } from '../policy/latency';
import type { PolicyRecord } from '../policy/policy-status';
import type { WindowShape } from '../policy/sampling-window';
import type { Haste } from '../policy/sent-call';
import { MAX_FIRST_BREAK, MIN_FAILURES } from '../policy/tuning';
import { closedEvent, openedEvent } from './announce';
import type { Admitter, Call } from './call';
import type { PartSnapshot } from './circuit-snapshot';
import type { CircuitStatus, Transition } from './circuit-status';
import type { Commandable } from './command';
import type { Lease } from './probe-lease';

/** A whole circuit or a part's, as its gate sees it. */
export interface GatedCircuit extends Admitter, Commandable {
  readonly name: string;
  readonly lease: Lease | undefined;
  /** That of all its calls. */
  readonly latency: Latency;
  status(): CircuitStatus;
  /** Admits the call and gives 0, or gives the whole milliseconds to wait, which are at least `least`. */
  issue(call: Call, now: number, terms: IssueTerms): number;
}

/** What the gate has found out about a call that has come. */
export interface IssueTerms {
  readonly latency: Latency;
  readonly haste: Haste | undefined;
  readonly least: number;
  readonly hasWaited: boolean;
}

/** The circuit of a whole dependency, as its parts see it. */
export interface Whole extends GatedCircuit {
  /** A circuit for a part, which starts from `record` and is observed by that part alone. */
  divide(part: Part, record: PolicyRecord<WindowShape>): GatedCircuit;
  readonly observers: readonly { partChanged?(whole: Whole, ...news: PartNews): void }[];
}

/** News of a part, with the name of its event. */
export type PartNews =
  | [name: 'partOpened', event: OpenedEvent & { part: readonly string[] }]
  | [name: 'partClosed', event: ClosedEvent & { part: readonly string[] }];

/** A whole or a part, with what may turn out to be its own parts. */
export interface Scope {
  readonly names: readonly string[];
  readonly circuit: GatedCircuit;
  readonly suspects: Suspects;
}

/** The calls of one pattern, with a circuit of their own. It tells when they stop and when they go on. */
export class Part implements Scope {
  readonly names: readonly string[];
  readonly circuit: GatedCircuit;
  readonly suspects = new Suspects();
  readonly #whole: Whole;
  #hasEnded = false;
  /** The opening that users have heard of, until they hear of its end. */
  #told: Pick<OpenedEvent, 'dryRun'> | undefined;

  constructor(names: string[], whole: Whole, record: PolicyRecord<WindowShape>) {
    this.names = Object.freeze(names);
    this.#whole = whole;
    this.circuit = whole.divide(this, record);
  }

  /** One that is flaky stays, since it has learnt which of its runs of failures are chance. */
  get isOver(): boolean {
    if (this.circuit.state !== 'closed') return false;
    const status = this.circuit.status();
    return !status.outage && !failsOften(status);
  }

  /** Whether its calls go out, and still fail often. */
  get isFlaky(): boolean {
    return this.circuit.state === 'closed' && failsOften(this.circuit.status());
  }

  /** One that was singled out on suspicion, and has had no call since to bear that out, is no news. */
  snapshot(): PartSnapshot | undefined {
    const { phase, retryAfter, limit, lastHandled, outage } = this.circuit.status();
    const isDoubtful = !this.#told && (outage?.age ?? 0) > MAX_FIRST_BREAK;
    if (!limit && (phase.state === 'closed' || isDoubtful)) return undefined;
    return {
      part: this.names,
      state: phase.state,
      retryAfter,
      ...(lastHandled && { lastHandled }),
    };
  }

  changed(_: unknown, transition: Transition): void {
    const { phase } = transition.after;
    if (this.#hasEnded) return;
    if (phase.state === 'open' && !this.#told && transition.cause === 'call') {
      const event = openedEvent(transition);
      this.#told = event.dryRun ? { dryRun: true } : {};
      this.#tell('partOpened', { ...event, part: this.names });
    } else if (phase.state === 'closed') this.#resume(closedEvent(transition));
  }

  end(manual = false): void {
    this.#hasEnded = true;
    this.#resume({ context: { name: this.circuit.name }, manual, ...this.#told });
  }

  #resume(event: ClosedEvent): void {
    if (!this.#told) return;
    this.#told = undefined;
    this.#tell('partClosed', { ...event, part: this.names });
  }

  #tell(...news: PartNews): void {
    for (const observer of this.#whole.observers) observer.partChanged?.(this.#whole, ...news);
  }
}

function failsOften({ window }: CircuitStatus): boolean {
  return window.failures > window.calls / MIN_FAILURES;
}
