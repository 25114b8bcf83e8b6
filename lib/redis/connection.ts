import { TimeoutError } from '../errors/timeout-error';
import { delay, onAbort } from '../support/abort';
import { monotonicClock } from '../support/clock';
import { isReport, parseVersion, type Report, type Version } from './fleet-record';
import { driverFor, runScript, type RedisClient, type RedisDriver } from './redis-driver';
import type { Operation } from './script';

/** How long Redis has to answer. It also refuses to run an operation that is older. */
export const ANSWER_TIMEOUT = 1000;
/** The most records in one read. */
export const READ_BATCH = 250;
/** Time to read an answer that arrived while this process was too busy to. */
const GRACE = 50;
/** A new connection may need TLS and a login. */
const SUBSCRIBE_TIMEOUT = 5000;
/** How often a client that is not connected is looked at. That sends nothing. */
const POLL = 20;
/** A reading that is further behind than this is of a clock that has been set back. */
const MAX_LAG = 1000;

/** Where a fleet is, and who this process is in it. */
export interface FleetAddress {
  readonly driver: RedisDriver;
  readonly prefix: string;
  readonly member: string;
}

export function addressOf(client: RedisClient, prefix: string): FleetAddress {
  return { driver: driverFor(client), prefix, member: crypto.randomUUID() };
}

/** The answer to an operation. Records are still text, and '' if there is none. */
export interface Answer {
  record: string;
  /** What Redis found in the record's place, and could not read. */
  discarded?: string;
  reports: [member: string, report: Report][];
}

type RawAnswer = Omit<Answer, 'reports'> & { now: number; late?: true; reports?: object };

/** One unbroken spell of contact with Redis. The first fault ends it, and all that it was doing. */
export class Connection {
  readonly #life = new AbortController();
  /** Aborts with the fault that ended the connection, which holds nothing of the client's own error. */
  readonly ended = this.#life.signal;
  /** The latest operations. A new one waits for the oldest, so that none misses its deadline in the client's queue. */
  readonly #sending: Promise<Answer>[] = [];

  constructor(
    private readonly address: FleetAddress,
    readonly clock = new ServerClock(),
  ) {}

  end(fault?: Error): void {
    this.#life.abort(fault);
  }

  /** Gives a client that is still connecting as long as Redis has to answer, and reads the time. */
  async open(): Promise<void> {
    for (let waited = 0; waited < ANSWER_TIMEOUT && !this.ended.aborted; waited += POLL) {
      if (this.address.driver.isReady()) break;
      await delay(POLL, this.ended);
    }
    await this.read([]);
  }

  async subscribe(hear: (message: string) => void): Promise<void> {
    const listener = { hear, lost: this.#fail };
    await this.#ask((it) => it.subscribe(this.#channel, listener, this.ended), SUBSCRIBE_TIMEOUT);
  }

  /** The version, and the records of these circuits. */
  read(names: string[]): Promise<[Version, string[]]> {
    return this.#read('read', names);
  }

  /** The version, and every record by name, each at least as new. */
  async readAll(): Promise<[Version, Map<string, string>]> {
    const [version, all] = await this.#read('list', []);
    const records = new Map<string, string>();
    for (let start = 0; start < all.length; start += READ_BATCH) {
      const names = all.slice(start, start + READ_BATCH);
      const [, texts] = await this.read(names);
      for (const [index, text] of texts.entries()) if (text) records.set(names[index], text);
    }
    return [version, records];
  }

  /** If Redis still holds the text that is `unreadable`, it counts as no record. */
  operate(name: string, operation: Operation, unreadable = ''): Promise<Answer> {
    const send = async (): Promise<Answer> => {
      let answer = await this.#send(name, operation, unreadable);
      // An answer that is in time and yet says `late` has corrected our idea of Redis's clock.
      if (answer.late) answer = await this.#send(name, operation, unreadable);
      if (answer.late) this.end(new TimeoutError('Redis is too slow to run a command in time'));
      this.ended.throwIfAborted();
      const reports = Object.entries(answer.reports ?? {}) as Answer['reports'];
      return { ...answer, reports: reports.filter(([, report]) => isReport(report)) };
    };
    const isFull = this.#sending.length >= this.address.driver.maxInFlight;
    const sending = Promise.resolve(isFull && this.#sending.shift()).then(send);
    this.#sending.push(sending);
    return sending;
  }

  /** Resolves when all operations so far have been answered, or have failed. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#sending);
  }

  get #channel(): string {
    return `${this.address.prefix}:changes`;
  }

  async #read(mode: 'read' | 'list', names: string[]): Promise<[Version, string[]]> {
    const keys = names.map((name) => `circuit:${name}`);
    const reply = (await this.#run(keys, [mode, ...names])) as unknown[];
    const [now, version, ...rest] = reply.map(String);
    this.clock.set(Number(now));
    return [parseVersion(version), rest];
  }

  async #send(name: string, operation: Operation, unreadable: string): Promise<RawAnswer> {
    const deadline = String(this.clock.now() + ANSWER_TIMEOUT);
    const args = [this.#channel, name, this.address.member, deadline, crypto.randomUUID()];
    const keys = [`circuit:${name}`, `reports:${name}`];
    const text = await this.#run(keys, ['operate', ...args, unreadable, JSON.stringify(operation)]);
    const answer = JSON.parse(String(text)) as RawAnswer;
    this.clock.set(answer.now);
    return answer;
  }

  #run(suffixes: string[], args: string[]): Promise<unknown> {
    const keys = ['version', 'index', ...suffixes].map((it) => fleetKey(this.address.prefix, it));
    return this.#ask((driver) => runScript(driver, keys, args));
  }

  /** Both clients would wait for good on a frozen server. */
  async #ask<T>(send: (driver: RedisDriver) => Promise<T>, ms = ANSWER_TIMEOUT): Promise<T> {
    const { driver } = this.address;
    if (!driver.isReady()) this.end(new Error('The Redis client is not connected'));
    this.ended.throwIfAborted();
    const giveUp = (): void => this.end(new TimeoutError(`Redis did not answer within ${ms} ms`));
    let timer = setTimeout(() => (timer = setTimeout(giveUp, GRACE)), ms);
    let unfollow: (() => void) | undefined;
    return new Promise<T>((resolve, reject) => {
      unfollow = onAbort(this.ended, () => reject(this.ended.reason));
      send(driver).then(resolve, this.#fail);
    }).finally(() => {
      clearTimeout(timer);
      unfollow?.();
    });
  }

  readonly #fail = (error: unknown): void => this.end(new Error(describeFault(error)));
}

/** Only the code of a client's error: its fields, and even Redis's own message, may quote the password. */
export function describeFault(error: unknown): string {
  const { code, message } = Object(error) as { code?: unknown; message?: unknown };
  if (/^NOPERM|^ERR The user executing the script|^ERR ACL/.test(String(message))) {
    return "Redis's ACL denies this user a command, key or channel of the fleet (NOPERM)";
  }
  const word = /^[A-Z]{3,20}\b/.exec(String(code ?? message));
  return word ? `A request to Redis failed (${word[0]})` : 'The connection to Redis was lost';
}

/** The keys share one hash tag, so that on a cluster a record and its index entry change in one step. */
export function fleetKey(prefix: string, suffix: string): string {
  return `${prefix}:{fleet}:${suffix}`;
}

/** Redis's time, which is the only one that a fleet shares. It runs behind by a reply's travel time. */
export class ServerClock {
  #offset = 0;

  /** Notes the time in something that has just come from Redis. One that was slow to arrive counts for little. */
  set(serverTime: number): void {
    const lag = this.#offset - (serverTime - monotonicClock.now());
    this.#offset -= lag > 0 && lag < MAX_LAG ? lag / 8 : lag;
  }

  now(): number {
    return this.at(monotonicClock.now());
  }

  /** Redis's time at a reading of the monotonic clock. */
  at(localTime: number): number {
    return Math.floor(localTime + this.#offset);
  }
}
