import { TimeoutError } from '../errors/timeout-error';
import { delay } from '../support/abort';
import { monotonicClock } from '../support/clock';
import { ServerClock, type Answer, type FleetAddress } from './connection';
import { parseRecord, type FleetRecord } from './fleet-record';
import { Mirror } from './mirror';
import type { Operation } from './script';

/** The wait before connecting again. It doubles while Redis answers with errors, as for missing rights. */
const MIN_RETRY = 500;
const MAX_RETRY = 30_000;
/** Bounds the memory of what has been reported as unreadable. */
const MAX_SKIPPED = 100;

/** Who is told what happens on a link. */
export interface LinkListener {
  readonly recordChanged: (record: FleetRecord) => void;
  /** Every record has been read. `afterGap` if Redis may have missed or lost what was sent before. */
  readonly joined: (afterGap: boolean) => Promise<void>;
  readonly report: (error: Error, name?: string) => void;
}

/** What Redis holds for a circuit after an operation. */
export type Result = Pick<Answer, 'reports'> & { record: FleetRecord | undefined };

/** A process's link to its fleet, across any number of connections. Between them it knows nothing. */
export class FleetLink {
  readonly clock = new ServerClock();
  readonly #stopped = new AbortController();
  readonly #skipped = new Set<string>();
  readonly #startedAt = monotonicClock.now();
  #mirror: Mirror | undefined;
  /** Whether that has read every record. */
  #hasJoined = false;
  #isInTrouble = false;
  #retry = MIN_RETRY;

  constructor(
    readonly address: FleetAddress,
    readonly listener: LinkListener,
  ) {}

  /** When this process started in the fleet, in Redis's time. */
  get joinedAt(): number {
    return this.clock.at(this.#startedAt);
  }

  record(name: string): FleetRecord | undefined {
    return this.#hasJoined ? this.#mirror?.get(name) : undefined;
  }

  /** Connects, and again after each fault, until `stop`. */
  async run(): Promise<void> {
    const { signal } = this.#stopped;
    do {
      const mirror = (this.#mirror = new Mirror(this));
      const fault = await mirror.run().catch((it: unknown) => it as Error);
      mirror.end(fault);
      this.#hasJoined = false;
      if (!signal.aborted) this.#trouble(fault.message);
      const isRefused = !(fault instanceof TimeoutError) && this.address.driver.isReady();
      await delay(isRefused ? this.#retry : MIN_RETRY / 2, signal);
      this.#retry = isRefused ? Math.min(2 * this.#retry, MAX_RETRY) : MIN_RETRY;
    } while (!signal.aborted);
  }

  /** Resolves to `undefined` if the operation may not have run. It is then never sent again. */
  async send(name: string, operation: Operation, unreadable?: string): Promise<Result | undefined> {
    const mirror = this.#hasJoined ? this.#mirror : undefined;
    const answer = await mirror?.operate(name, operation, unreadable).catch(() => undefined);
    if (!mirror || !answer) return undefined;
    const problem = answer.discarded && parseRecord(answer.discarded);
    if (problem instanceof Error) this.skip(problem, name);
    const record = mirror.take(name, answer.record);
    if (record || !answer.record || unreadable) return { record, reports: answer.reports };
    // Redis does not check a record's shape, and has just gone by one that is wrong.
    return this.send(name, operation, answer.record);
  }

  /** Lets what is being sent arrive, then disconnects. */
  async stop(): Promise<void> {
    await this.#mirror?.drained();
    this.#stopped.abort();
    this.#mirror?.end();
  }

  /** The mirror has read every record afresh. `lost` if Redis no longer has some that it should. */
  async refreshed(lost: boolean): Promise<void> {
    if (lost) this.#trouble('Redis has lost records of the fleet');
    const afterGap = lost || !this.#hasJoined;
    this.#hasJoined = true;
    await this.listener.joined(afterGap);
    this.#mirror?.ended.throwIfAborted();
    this.#isInTrouble = false;
    this.#retry = MIN_RETRY;
  }

  #trouble(what: string): void {
    const news = `${what}; circuits decide locally until the fleet is back in step`;
    if (!this.#isInTrouble) this.listener.report(new Error(news));
    this.#isInTrouble = true;
  }

  /** An unreadable record is met at every operation on it, and reported once. */
  skip(error: Error, name?: string): void {
    const key = `${error.message}:${name ?? ''}`;
    if (this.#skipped.has(key)) return;
    if (this.#skipped.size >= MAX_SKIPPED) this.#skipped.clear();
    if (name !== undefined) this.#skipped.add(key);
    this.listener.report(error, name);
  }
}
