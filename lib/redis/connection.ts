import { TimeoutError } from '../errors/timeout-error';
import { onAbort } from '../support/on-abort';
import { isReport, parseVersion, type Report, type Version } from './fleet-record';
import type { RedisDriver } from './redis-driver';
import { LIST, OPERATE, type Operation } from './scripts';
import type { ServerClock } from './server-clock';

/** How long Redis has to answer. It also refuses to run an operation that is older. */
export const ANSWER_TIMEOUT = 1000;
/** Time to read an answer that arrived while this process was too busy to. */
const GRACE = 50;
/** A new connection may need TLS and a login. */
const SUBSCRIBE_TIMEOUT = 5000;
/** Keeps a command for thousands of circuits from missing its deadline in the client's queue. */
const MAX_IN_FLIGHT = 64;
const READ_BATCH = 500;

/** Who a process is, and where its fleet is. */
export interface FleetAddress {
  readonly driver: RedisDriver;
  readonly prefix: string;
  readonly member: string;
}

/** The answer to an operation. Records are still text. */
export interface Answer {
  record?: string;
  /** Redis found a record that it could not read. */
  discarded?: true;
  reports: Report[];
}

interface RawAnswer extends Omit<Answer, 'reports'> {
  now: number;
  late?: true;
  reports?: Record<string, unknown>;
}

/** One unbroken spell of contact with Redis. The first fault ends it, and all that it was doing. */
export class Connection {
  readonly #address: FleetAddress;
  readonly #clock: ServerClock;
  readonly #life = new AbortController();
  readonly #waiting: (() => void)[] = [];
  #inFlight = 0;

  constructor(address: FleetAddress, clock: ServerClock) {
    this.#address = address;
    this.#clock = clock;
  }

  /** Aborts with the fault that ended the connection. */
  get ended(): AbortSignal {
    return this.#life.signal;
  }

  end(fault?: unknown): void {
    this.#life.abort(fault);
  }

  async subscribe(hear: (message: string) => void): Promise<void> {
    await this.#ask((driver) => {
      const subscription = driver.subscribe(this.#channel, hear, (fault) => {
        this.end(fault);
      });
      onAbort(this.ended, () => {
        subscription.close();
      });
      return subscription.ready;
    }, SUBSCRIBE_TIMEOUT);
  }

  /** The heartbeat. */
  async version(): Promise<Version> {
    const [text] = await this.#read([this.#key('version')]);
    return parseVersion(text);
  }

  /** Every record by name, each at least as new as the version. */
  async readAll(): Promise<{ version: Version; records: Map<string, string> }> {
    const keys = [this.#key('version'), this.#key('index')];
    const listing = await this.#ask((driver) => driver.evaluate(LIST, keys, []));
    const [now, version, members] = listing as [unknown, unknown, unknown[]];
    this.#clock.set(Number(now));

    const records = new Map<string, string>();
    for (let start = 0; start < members.length; start += READ_BATCH) {
      const names = members.slice(start, start + READ_BATCH).map(String);
      const texts = await this.#read(names.map((name) => this.#key(`circuit:${name}`)));
      for (const [index, text] of texts.entries())
        if (text !== undefined) records.set(names[index], text);
    }
    return { version: parseVersion(String(version)), records };
  }

  async operate(name: string, operation: Operation): Promise<Answer> {
    if (this.#inFlight < MAX_IN_FLIGHT) this.#inFlight++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      // An answer that is in time and yet says `late` has corrected our idea of Redis's clock.
      let answer = await this.#send(name, operation);
      if (answer.late) answer = await this.#send(name, operation);
      if (answer.late) this.end(new TimeoutError('Redis is too slow to run a command in time'));
      this.ended.throwIfAborted();
      return { ...answer, reports: Object.values(answer.reports ?? {}).filter(isReport) };
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else this.#inFlight--;
    }
  }

  get #channel(): string {
    return `${this.#address.prefix}:changes`;
  }

  /** One hash tag, so that on a cluster a record and its index entry change in one step. */
  #key(suffix: string): string {
    return `${this.#address.prefix}:{fleet}:${suffix}`;
  }

  async #send(name: string, operation: Operation): Promise<RawAnswer> {
    const keys = ['version', 'index', `circuit:${name}`, `reports:${name}`].map((it) =>
      this.#key(it),
    );
    const deadline = String(this.#clock.now() + ANSWER_TIMEOUT);
    const { member } = this.#address;
    const args = [
      this.#channel,
      name,
      member,
      deadline,
      JSON.stringify(operation),
      crypto.randomUUID(),
    ];
    const text = await this.#ask((driver) => driver.evaluate(OPERATE, keys, args));
    const answer = JSON.parse(String(text)) as RawAnswer;
    this.#clock.set(answer.now);
    return answer;
  }

  async #read(keys: string[]): Promise<(string | undefined)[]> {
    const values = await this.#ask((driver) => driver.getMany(keys));
    return values.map((value) => (value as string | null)?.toString());
  }

  /** Both clients would wait for good on a frozen server. */
  async #ask<T>(send: (driver: RedisDriver) => Promise<T>, timeout = ANSWER_TIMEOUT): Promise<T> {
    const { driver } = this.#address;
    if (!driver.isReady) this.end(new Error('The Redis client is not connected'));
    this.ended.throwIfAborted();
    let timer = setTimeout(() => {
      timer = setTimeout(() => {
        this.end(new TimeoutError(`Redis did not answer within ${timeout} ms`));
      }, GRACE);
    }, timeout);
    let unfollow: (() => void) | undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        unfollow = onAbort(this.ended, () => {
          reject(this.ended.reason);
        });
        send(driver).then(resolve, reject);
      });
    } catch (fault) {
      this.end(fault);
      throw fault;
    } finally {
      clearTimeout(timer);
      unfollow?.();
    }
  }
}
