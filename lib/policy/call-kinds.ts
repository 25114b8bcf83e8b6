import { Latency } from './latency';

/** How many kinds a circuit remembers. */
const MAX_KINDS = 8;
/** For how long a success speaks for its kind: one from before the failures, and one from among them. */
const BEFORE_FAILURES = 10_000;
const AMONG_FAILURES = 60_000;

/** Callers of one route whose timeouts are far apart fare differently, and so are different kinds. */
export function kindWithTimeout(kind: number, timeout = 0): number {
  return kind ^ (Math.clz32(timeout) >> 1) || 1;
}

/** One kind of call that has succeeded. */
class Kind extends Latency {
  readonly id: number;
  /** Successes in a row if above 0, failures in a row if below. */
  #run = 0;
  /** When its latest success went out. */
  #sentAt = 0;

  constructor(id: number) {
    super();
    this.id = id;
  }

  get sentAt(): number {
    return this.#sentAt;
  }

  succeeded(sentAt: number): void {
    this.#run = Math.max(this.#run, 0) + 1;
    this.#sentAt = Math.floor(sentAt);
  }

  failed(): void {
    this.#run = Math.min(this.#run, 0) - 1;
  }

  /** Beside one failing kind, a single failure of this one is noise. Beside many, it takes real proof. */
  isWorking(failingSince: number, now: number, besideOne: boolean): boolean {
    const isAmongFailures = this.#sentAt > failingSince;
    if (now - this.#sentAt > (isAmongFailures ? AMONG_FAILURES : BEFORE_FAILURES)) return false;
    return besideOne ? this.#run > -2 : isAmongFailures && this.#run >= 3;
  }
}

/** Tells a dependency that is down from one with a broken route, or a key that is over its quota. */
export class CallKinds {
  #known: readonly Kind[] = [];
  #lastFailed = 0;
  /** How often the failing kind has changed since the latest success. One stray failure makes two. */
  #changes = 0;

  /** The kind of the latest failure. */
  get lastFailed(): number {
    return this.#lastFailed;
  }

  /** Whether there are too many kinds to remember, so that an unknown one need not be new. */
  get isFull(): boolean {
    return this.#known.length === MAX_KINDS;
  }

  latencyOf(id: number): Latency | undefined {
    return this.#find(id);
  }

  /** Returns the kind's latency, for the success to be added to. */
  addSuccess(id: number, sentAt: number): Latency {
    const kind = this.#find(id) ?? this.#add(id);
    kind.succeeded(sentAt);
    this.#changes = 0;
    return kind;
  }

  addFailure(id: number): void {
    this.#find(id)?.failed();
    if (id !== this.#lastFailed) this.#changes++;
    this.#lastFailed = id;
  }

  /** Whether the failures since `failingSince` have spared a kind of call: by default, even that of a stray one. */
  haveSparedOne(failingSince: number, now: number, evenTheLast = true): boolean {
    const isOneKind = this.#changes <= 3;
    return this.#known.some(
      (kind) =>
        (kind.id !== this.#lastFailed || (evenTheLast && this.#changes > 0)) &&
        kind.isWorking(failingSince, now, isOneKind),
    );
  }

  #find(id: number): Kind | undefined {
    for (const kind of this.#known) if (kind.id === id) return kind;
    return undefined;
  }

  #add(id: number): Kind {
    const kind = new Kind(id);
    const latestFirst = this.#known.toSorted((a, b) => b.sentAt - a.sentAt);
    this.#known = latestFirst.slice(0, MAX_KINDS - 1).concat(kind);
    return kind;
  }
}
