import { TimeoutError } from '../errors/timeout-error';
import { delay } from '../support/abort';
import { monotonicClock } from '../support/clock';
import { Connection, type Answer, type FleetAddress } from './connection';
import { parseRecord, type FleetRecord } from './fleet-record';
import { Mirror } from './mirror';
import type { Operation } from './script';
import { ServerClock } from './server-clock';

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
  readonly address: FleetAddress;
  readonly #listener: LinkListener;
  readonly #stopped = new AbortController();
  readonly #skipped = new Set<string>();
  readonly #startedAt = monotonicClock.now();
  #connection: Connection | undefined;
  /** Set once it has read every record. */
  #mirror: Mirror | undefined;
  #isInTrouble = false;
  #retry = MIN_RETRY;

  constructor(address: FleetAddress, listener: LinkListener) {
    this.address = address;
    this.#listener = listener;
  }

  /** When this process started in the fleet, in Redis's time. */
  get joinedAt(): number {
    return this.clock.at(this.#startedAt);
  }

  record(name: string): FleetRecord | undefined {
    return this.#mirror?.get(name);
  }

  /** Connects, and again after each fault, until `stop`. */
  async run(): Promise<void> {
    const { signal } = this.#stopped;
    do {
      this.#connection = new Connection(this.address, this.clock);
      const fault = await this.#mirrorOver(this.#connection).catch((it: unknown) => it as Error);
      this.#connection.end(fault);
      this.#mirror = undefined;
      if (!signal.aborted) this.#trouble(fault.message);
      const isRefused = !(fault instanceof TimeoutError) && this.address.driver.isReady();
      await delay(isRefused ? this.#retry : MIN_RETRY / 2, signal);
      this.#retry = isRefused ? Math.min(2 * this.#retry, MAX_RETRY) : MIN_RETRY;
    } while (!signal.aborted);
  }

  /** Resolves to `undefined` if the operation may not have run. It is then never sent again. */
  async send(name: string, operation: Operation, unreadable?: string): Promise<Result | undefined> {
    const mirror = this.#mirror;
    const answer =
      mirror &&
      (await this.#connection?.operate(name, operation, unreadable).catch(() => undefined));
    if (!answer) return undefined;
    const problem = answer.discarded && parseRecord(answer.discarded);
    if (problem instanceof Error) this.#skip(problem, name);
    const record = mirror.read(name, answer.record);
    if (record || !answer.record || unreadable) return { record, reports: answer.reports };
    // Redis does not check a record's shape, and has just gone by one that is wrong.
    return this.send(name, operation, answer.record);
  }

  /** Lets what is being sent arrive, then disconnects. */
  async stop(): Promise<void> {
    await this.#connection?.drained();
    this.#stopped.abort();
    this.#connection?.end();
  }

  #mirrorOver(connection: Connection): Promise<never> {
    const mirror: Mirror = new Mirror(connection, {
      recordChanged: this.#listener.recordChanged,
      skipped: this.#skip,
      refreshed: async (lost) => {
        if (lost) this.#trouble('Redis has lost records of the fleet');
        const afterGap = lost || this.#mirror !== mirror;
        this.#mirror = mirror;
        await this.#listener.joined(afterGap);
        connection.ended.throwIfAborted();
        this.#isInTrouble = false;
        this.#retry = MIN_RETRY;
      },
    });
    return mirror.run();
  }

  #trouble(what: string): void {
    if (this.#isInTrouble) return;
    this.#isInTrouble = true;
    this.#listener.report(
      new Error(`${what}; circuits decide locally until the fleet is back in step`),
    );
  }

  /** An unreadable record is met at every operation on it, and reported once. */
  readonly #skip = (error: Error, name?: string): void => {
    const key = `${error.message}:${name ?? ''}`;
    if (this.#skipped.has(key)) return;
    if (this.#skipped.size >= MAX_SKIPPED) this.#skipped.clear();
    if (name !== undefined) this.#skipped.add(key);
    this.#listener.report(error, name);
  };
}
