import { Latency } from './latency';

/** How many kinds a table remembers. */
const MAX_KINDS = 8;
/** For how long a success speaks for its kind: from within the trouble, from a regular before it, or any other. */
const WITHIN_TROUBLE = 60_000;
const BEFORE_TROUBLE = 10_000;
const IN_PASSING = 3000;
/** The successes in a row that make a kind a regular. */
const REGULAR = 3;
/** A kind whose call has had no answer for this long may be hanging with the rest. */
const OVERDUE = 2500;

/** One route or key. Times are rounded, so that they take less memory. */
class Kind extends Latency {
  readonly id: number;
  #run = 0;
  #sentAt: number | undefined;
  #provedAt: number | undefined;
  #waitingSince: number | undefined;

  constructor(id: number) {
    super();
    this.id = id;
  }

  /** Successes in a row if above 0, failures in a row if below. */
  get run(): number {
    return this.#run;
  }

  /** When its latest success went out. */
  get sentAt(): number {
    return this.#sentAt ?? -Infinity;
  }

  sent(now: number): void {
    this.#waitingSince ??= Math.floor(now);
  }

  succeeded(sentAt: number, isWithinTrouble: boolean): void {
    this.#run = Math.max(this.#run, 0) + 1;
    this.#sentAt = Math.floor(sentAt);
    this.#waitingSince = undefined;
    if (isWithinTrouble) this.#provedAt = this.#sentAt;
  }

  failed(): void {
    this.#run = Math.min(this.#run, 0) - 1;
  }

  /** Beside one failing kind, a single failure of this one is noise. Beside many, it takes real proof. */
  isWorking(failingSince: number, now: number, besideOne: boolean): boolean {
    if (this.#run < (besideOne ? -1 : REGULAR)) return false;
    const provedAt = this.sentAt > failingSince ? this.sentAt : (this.#provedAt ?? -Infinity);
    const lasts = this.#run >= REGULAR ? BEFORE_TROUBLE : IN_PASSING;
    return now - provedAt <= WITHIN_TROUBLE || (besideOne && now - this.sentAt <= lasts);
  }

  isAnswering(now: number): boolean {
    return now - (this.#waitingSince ?? now) < OVERDUE && this.isWorking(Infinity, now, false);
  }
}

/** How a few routes, or a few keys, have fared. */
export class KindTable {
  #known: readonly Kind[] = [];
  #lastFailed: number | undefined;
  /** How often the failing kind has changed since the latest success. One stray failure makes two. */
  #changes = 0;

  /** Whether there are too many kinds to remember, so that an unknown one need not be new. */
  get isFull(): boolean {
    return this.#known.length === MAX_KINDS;
  }

  find(id: number): Kind | undefined {
    for (const kind of this.#known) if (kind.id === id) return kind;
    return undefined;
  }

  /** How likely a call of this kind is to succeed, by its latest: -1, 1, or 0 if it is not known. */
  promise(id: number): number {
    return Math.sign(this.find(id)?.run ?? (id === this.#lastFailed ? -1 : 0));
  }

  /** Returns the kind's latency, for the success to be added to. */
  addSuccess(id: number, sentAt: number, isWithinTrouble: boolean): Latency {
    const kind = this.find(id) ?? this.#add(id);
    kind.succeeded(sentAt, isWithinTrouble);
    this.#changes = 0;
    return kind;
  }

  addFailure(id: number): void {
    (this.find(id) ?? (this.isFull ? undefined : this.#add(id)))?.failed();
    if (id !== (this.#lastFailed ?? id)) this.#changes++;
    this.#lastFailed = id;
  }

  /** Whether the failures since `failingSince` have spared a kind. With `evenTheLast`, a stray failure's too. */
  hasSparedOne(failingSince: number, now: number, evenTheLast: boolean): boolean {
    return this.#known.some(
      (kind) =>
        (kind.id !== this.#lastFailed || (evenTheLast && this.#changes > 0)) &&
        kind.isWorking(failingSince, now, this.#changes <= 3),
    );
  }

  /** Whether a kind goes on being answered while others hang. */
  hasOneAnswering(now: number): boolean {
    return this.#known.some((kind) => kind.isAnswering(now));
  }

  /** Kinds that come once, such as paths with names in them, must not push the regulars out. */
  #add(id: number): Kind {
    const kind = new Kind(id);
    const worth = ({ run, sentAt }: Kind): number =>
      Math.max(sentAt, Number.MIN_SAFE_INTEGER) + (run > 1 ? WITHIN_TROUBLE : 0);
    const kept = [...this.#known].sort((a, b) => worth(b) - worth(a)).slice(0, MAX_KINDS - 1);
    this.#known = kept.concat(kind);
    return kind;
  }
}
