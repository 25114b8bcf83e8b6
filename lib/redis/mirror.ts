import { delay } from '../support/delay';
import type { Connection } from './connection';
import {
  NO_VERSION,
  parseMessage,
  parseRecord,
  type FleetRecord,
  type Message,
} from './fleet-record';
import type { ServerClock } from './server-clock';

const HEARTBEAT = 1000;
/** Messages travel on another connection, and may be this far behind a heartbeat's answer. */
const MESSAGE_LAG = 100;

/** Who is told what a mirror learns. */
export interface MirrorListener {
  recordChanged(record: FleetRecord): void;
  /** Every record has been read afresh. `lost` if Redis no longer has some that it should. */
  refreshed(lost: boolean): Promise<void>;
  skipped(error: Error, name?: string): void;
}

/** A copy of the fleet's records, kept current over one connection, so that no call has to ask Redis. */
export class Mirror {
  readonly #connection: Connection;
  readonly #clock: ServerClock;
  readonly #listener: MirrorListener;
  readonly #records = new Map<string, FleetRecord>();
  #version = NO_VERSION;
  /** Messages that come during a refresh, and are placed in order after it. */
  #early: Message[] = [];
  #isRefreshing = true;
  #isInDoubt = false;
  /** Aborted to bring the next heartbeat forward. */
  #rest = new AbortController();

  constructor(connection: Connection, clock: ServerClock, listener: MirrorListener) {
    this.#connection = connection;
    this.#clock = clock;
    this.#listener = listener;
  }

  get(name: string): FleetRecord | undefined {
    return this.#records.get(name);
  }

  /** Subscribes, reads everything and keeps up. Rejects when the connection ends. */
  async run(): Promise<never> {
    const connection = this.#connection;
    connection.ended.addEventListener('abort', () => {
      this.#rest.abort();
    });
    // On a frozen server this fails, where each new subscriber would be left in its backlog.
    await connection.version();
    await connection.subscribe((text) => {
      this.#hear(text);
    });
    await this.#refresh();
    for (;;) {
      await delay(HEARTBEAT, this.#rest.signal);
      this.#rest = new AbortController();
      if (await this.#isOutOfStep()) await this.#refresh();
      this.#dropExpired();
    }
  }

  /** Takes in a record's text from an answer, or its absence. */
  read(name: string, text: string | undefined): FleetRecord | undefined {
    if (text === undefined) {
      if (this.#records.has(name)) this.#doubt();
      return undefined;
    }
    const record = this.#parse(name, text);
    if (record) this.#accept(record);
    return record;
  }

  #hear(text: string): void {
    const message = parseMessage(text);
    if (message instanceof Error) this.#listener.skipped(message);
    else this.#place(message);
  }

  #place(message: Message): void {
    const { history, changes } = message.version;
    const ahead = changes - this.#version.changes;
    if (this.#isRefreshing) this.#early.push(message);
    // A flush, or a fleet in another database: channels are common to the whole server.
    else if (history !== this.#version.history) this.#rest.abort();
    else if (ahead > 1) this.#doubt();
    else if (ahead === 1) {
      this.#version = message.version;
      this.#clock.set(message.now);
      this.#accept(message.record);
    }
  }

  /** Has everything read afresh, at once. */
  #doubt(): void {
    this.#isInDoubt = true;
    this.#rest.abort();
  }

  #accept(record: FleetRecord): void {
    if (record.revision <= (this.#records.get(record.name)?.revision ?? -1)) return;
    this.#records.set(record.name, record);
    this.#listener.recordChanged(record);
  }

  async #isOutOfStep(): Promise<boolean> {
    if (this.#isInDoubt) return true;
    const before = this.#version;
    const stored = await this.#connection.version();
    if (stored.history !== before.history || stored.changes < before.changes) return true;
    if (stored.changes > this.#version.changes) await delay(MESSAGE_LAG, this.#connection.ended);
    return stored.changes > this.#version.changes;
  }

  async #refresh(): Promise<void> {
    this.#isRefreshing = true;
    this.#isInDoubt = false;
    const known = new Map(this.#records);
    const { version, records } = await this.#connection.readAll();
    this.#dropExpired(known);
    const lost = [...known.keys()].some((name) => !records.has(name));

    // Answers that came in meanwhile may be newer than what was read. All else starts afresh.
    for (const [name, record] of known)
      if (this.#records.get(name) === record) this.#records.delete(name);
    this.#version = version;
    for (const [name, text] of records) this.read(name, text);
    this.#isRefreshing = false;
    for (const message of this.#early.splice(0)) this.#place(message);
    await this.#listener.refreshed(lost);
  }

  #parse(name: string, text: string): FleetRecord | undefined {
    const record = parseRecord(text);
    if (!(record instanceof Error)) return { ...record, name };
    this.#records.delete(name);
    this.#listener.skipped(record, name);
    return undefined;
  }

  /** A little early, so that a record which Redis has just expired is not taken for a lost one. */
  #dropExpired(records = this.#records): void {
    const soon = this.#clock.now() + MESSAGE_LAG;
    for (const [name, { expiresAt = Infinity }] of records) {
      if (expiresAt <= soon) records.delete(name);
    }
  }
}
