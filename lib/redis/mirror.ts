import { delay, onAbort } from '../support/abort';
import { Connection, READ_BATCH } from './connection';
import type { FleetLink } from './fleet-link';
import { MAX_RECORDS, NO_VERSION, parseMessage, parseRecord } from './fleet-record';
import type { FleetRecord, Message } from './fleet-record';

const HEARTBEAT = 1000;
/** Messages travel on another connection, and may be this far behind a heartbeat's answer. */
const MESSAGE_LAG = 100;

/** A connection that keeps a copy of the fleet's records current, so that no call has to ask Redis. */
export class Mirror extends Connection {
  readonly #records = new Map<string, FleetRecord>();
  #version = NO_VERSION;
  /** Messages that come during a refresh, and are placed in order after it. */
  #early: Message[] | undefined = [];
  /** The isolated circuits whose records the next heartbeats look for. */
  #unchecked: string[] = [];
  #isInDoubt = false;
  /** Aborted to bring the next heartbeat forward. */
  #rest = new AbortController();

  constructor(private readonly link: FleetLink) {
    super(link.address, link.clock);
  }

  get(name: string): FleetRecord | undefined {
    return this.ended.aborted ? undefined : this.#records.get(name);
  }

  /** Subscribes, reads everything and keeps up. Rejects when the connection ends. */
  async run(): Promise<never> {
    onAbort(this.ended, this.#doubt);
    // On a frozen server this fails, where each new subscriber would be left in its backlog.
    await this.open();
    await this.subscribe((text) => {
      const message = parseMessage(text);
      if (message instanceof Error) this.link.skip(message);
      else this.#place(message);
    });
    await this.#refresh();
    for (;;) {
      await delay(HEARTBEAT, this.#rest.signal);
      this.#rest = new AbortController();
      if (this.#isInDoubt || (await this.#isOutOfStep())) await this.#refresh();
      this.#dropExpired(this.#records);
    }
  }

  /** Takes in a record's text from an answer: '' if there is none. */
  take(name: string, text: string): FleetRecord | undefined {
    if (!text && this.#records.has(name)) this.#doubt();
    const record = text ? parseRecord(text) : undefined;
    if (record instanceof Error) {
      this.#records.delete(name);
      this.link.skip(record, name);
      return undefined;
    }
    if (record) this.#accept({ ...record, name });
    return record;
  }

  #place(message: Message): void {
    const ahead = message.version.changes - this.#version.changes;
    if (this.#early) this.#early.push(message);
    // A flush, or a fleet in another database: channels are common to the whole server.
    else if (message.version.history !== this.#version.history) this.#rest.abort();
    else if (ahead > 1) this.#doubt();
    else if (ahead === 1) {
      this.#version = message.version;
      this.clock.set(message.now);
      this.#accept(message.record);
    }
  }

  /** Has everything read afresh, at once. */
  readonly #doubt = (): void => {
    this.#isInDoubt = true;
    this.#rest.abort();
  };

  #accept(record: FleetRecord): void {
    const known = this.#records.get(record.name);
    if (!known && this.#records.size >= MAX_RECORDS) {
      this.link.skip(new Error(`Skipped the fleet's records past ${MAX_RECORDS}`), '');
    } else if (record.revision > (known?.revision ?? -1)) {
      this.#records.set(record.name, record);
      this.link.listener.recordChanged(record);
    }
  }

  /** Eviction takes a record and leaves the version. Reading isolations notices that, and keeps them in use. */
  async #isOutOfStep(): Promise<boolean> {
    const before = this.#version;
    if (this.#unchecked.length === 0) {
      for (const [name, it] of this.#records) if (!it.expiresAt) this.#unchecked.push(name);
    }
    const [stored, texts] = await this.read(this.#unchecked.splice(-READ_BATCH));
    if (texts.includes('')) return true;
    if (stored.history !== before.history || stored.changes < before.changes) return true;
    if (stored.changes > this.#version.changes) await delay(MESSAGE_LAG, this.ended);
    return stored.changes > this.#version.changes;
  }

  async #refresh(): Promise<void> {
    const early = (this.#early ??= []);
    this.#isInDoubt = false;
    this.#unchecked = [];
    const known = new Map(this.#records);
    const [version, texts] = await this.readAll();
    // Answers that came in meanwhile may be newer than what was read. All else starts afresh.
    for (const [name, it] of known) if (this.#records.get(name) === it) this.#records.delete(name);
    this.#version = version;
    for (const [name, text] of texts) this.take(name, text);
    this.#early = undefined;
    for (const message of early) this.#place(message);
    this.#dropExpired(known);
    await this.link.refreshed([...known.keys()].some((name) => !texts.has(name)));
  }

  /** A little early, so that a record which Redis has just expired is not taken for a lost one. */
  #dropExpired(records: Map<string, FleetRecord>): void {
    const soon = this.clock.now() + MESSAGE_LAG;
    for (const [name, { expiresAt = Infinity }] of records)
      if (expiresAt <= soon) records.delete(name);
  }
}
