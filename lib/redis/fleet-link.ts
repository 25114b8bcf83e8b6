import { monotonicClock } from '../support/clock';
import { delay } from '../support/delay';
import { ANSWER_TIMEOUT, Connection, type FleetAddress } from './connection';
import type { FleetRecord, Report } from './fleet-record';
import { Mirror } from './mirror';
import type { Operation } from './scripts';
import { ServerClock } from './server-clock';

/** How often a client that is not connected is looked at. That sends nothing. */
const POLL = 20;
const RETRY = 500;
/** Bounds the memory of what has been reported as unreadable. */
const MAX_SKIPPED = 100;

/** Who is told what happens on a link. */
export interface LinkListener {
  recordChanged(record: FleetRecord): void;
  /** Every record has been read. `afterGap` if Redis may have missed or lost what was sent before. */
  joined(afterGap: boolean): Promise<void>;
  report(error: Error, name?: string): void;
}

/** What Redis holds for a circuit after an operation. */
export interface Result {
  record: FleetRecord | undefined;
  reports: Report[];
}

/** A process's link to its fleet, across any number of connections. Between them it knows nothing. */
export class FleetLink {
  readonly clock = new ServerClock();
  readonly member: string;
  readonly #address: FleetAddress;
  readonly #listener: LinkListener;
  readonly #stopped = new AbortController();
  readonly #sending = new Set<Promise<unknown>>();
  readonly #skipped = new Set<string>();
  readonly #startedAt = monotonicClock.now();
  #connection: Connection | undefined;
  #mirror: Mirror | undefined;
  #isInTrouble = false;

  constructor(address: FleetAddress, listener: LinkListener) {
    this.member = address.member;
    this.#address = address;
    this.#listener = listener;
  }

  /** When this process started in the fleet, in Redis's time. */
  get joinedAt(): number {
    return this.clock.at(this.#startedAt);
  }

  record(name: string): FleetRecord | undefined {
    return this.#connection?.ended.aborted ? undefined : this.#mirror?.get(name);
  }

  /** Connects, and again after each fault, until `stop`. */
  async run(): Promise<void> {
    const { signal } = this.#stopped;
    while (await this.#clientReady()) {
      const connection = (this.#connection = new Connection(this.#address, this.clock));
      await this.#mirrorOver(connection).catch((fault: unknown) => {
        connection.end(fault);
        if (!signal.aborted) this.#trouble('Lost touch with Redis', connection.ended.reason);
      });
      this.#mirror = undefined;
      if (this.#address.driver.isReady) await delay(RETRY, signal);
    }
  }

  /** Resolves to `undefined` if the operation may not have run. It is then never sent again. */
  send(name: string, operation: Operation): Promise<Result | undefined> {
    const mirror = this.#mirror;
    if (!mirror || !this.#connection) return Promise.resolve(undefined);
    const sending = this.#operate(this.#connection, mirror, name, operation).catch(() => undefined);
    this.#sending.add(sending);
    return sending.finally(() => this.#sending.delete(sending));
  }

  /** Lets what is being sent arrive, then disconnects. */
  async stop(): Promise<void> {
    await Promise.all(this.#sending);
    this.#stopped.abort();
    this.#connection?.end();
  }

  async #operate(
    connection: Connection,
    mirror: Mirror,
    name: string,
    operation: Operation,
  ): Promise<Result> {
    const { record: text, discarded, reports } = await connection.operate(name, operation);
    if (discarded) this.#skip(new Error('Skipped a malformed fleet record'), name);
    const record = mirror.read(name, text);
    if (record || text === undefined || operation.unreadable !== undefined)
      return { record, reports };
    // Redis does not check a record's shape, and has just gone by one that is wrong.
    return this.#operate(connection, mirror, name, { ...operation, unreadable: text });
  }

  #mirrorOver(connection: Connection): Promise<never> {
    const mirror: Mirror = new Mirror(connection, this.clock, {
      recordChanged: (record) => {
        this.#listener.recordChanged(record);
      },
      skipped: (error, name) => {
        this.#skip(error, name);
      },
      refreshed: async (lost) => {
        if (lost) this.#trouble('Redis has lost records of the fleet');
        const afterGap = lost || this.#mirror !== mirror;
        this.#mirror = mirror;
        await this.#listener.joined(afterGap);
        connection.ended.throwIfAborted();
        this.#isInTrouble = false;
      },
    });
    return mirror.run();
  }

  /** `false` once stopped. A client that is still connecting is no trouble, for as long as Redis has to answer. */
  async #clientReady(): Promise<boolean> {
    const { signal } = this.#stopped;
    for (let waited = 0; !this.#address.driver.isReady && !signal.aborted; waited += POLL) {
      if (waited >= ANSWER_TIMEOUT) this.#trouble('The Redis client is not connected');
      await delay(POLL, signal);
    }
    return !signal.aborted;
  }

  #trouble(what: string, cause?: unknown): void {
    if (this.#isInTrouble) return;
    this.#isInTrouble = true;
    const message = `${what}; circuits decide locally until the fleet is back in step`;
    this.#listener.report(new Error(message, cause === undefined ? undefined : { cause }));
  }

  /** An unreadable record is met at every operation on it, and reported once. */
  #skip(error: Error, name: string | undefined): void {
    if (name !== undefined) {
      const key = `${error.message}:${name}`;
      if (this.#skipped.has(key)) return;
      if (this.#skipped.size >= MAX_SKIPPED) this.#skipped.clear();
      this.#skipped.add(key);
    }
    this.#listener.report(error, name);
  }
}
