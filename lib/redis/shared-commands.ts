import { monotonicClock } from '../support/clock';
import type { FleetLink } from './fleet-link';
import type { Command } from './fleet-record';
import { CLOSE_LIFE } from './script';

/** A command given here that Redis has not yet put in order. */
interface Pending extends Omit<Command, 'at'> {
  /** On the monotonic clock: Redis's may not be known yet. */
  givenAt: number;
  /** The time of the newest command that was known here, and which this one therefore follows. */
  after: number;
}

/** Puts every `isolate()` and `close()` of the fleet in one order, and remembers the newest for Redis. */
export class SharedCommands {
  readonly #newest = new Map<string, Command>();
  readonly #pending = new Map<string, Pending>();
  #nextSweep = 0;

  /** `settled` is called when Redis has put a command given here in order. */
  constructor(
    private readonly link: FleetLink,
    private readonly settled: (circuit: { name: string }) => void,
  ) {}

  /** The commands given here that Redis has not confirmed, by circuit. */
  get pending(): ReadonlyMap<string, Pending> {
    return this.#pending;
  }

  newest(name: string): Command | undefined {
    return this.#newest.get(name);
  }

  /** Shares a command that was given here, and returns its id. */
  give(name: string, state: Command['state']): string {
    const after = this.#newest.get(name)?.at ?? 0;
    const pending = { id: crypto.randomUUID(), state, givenAt: monotonicClock.now(), after };
    this.#pending.set(name, pending);
    void this.#send(name, pending, after);
    return pending.id;
  }

  heard(name: string, command: Command | undefined): void {
    if (command && command.at > (this.#newest.get(name)?.at ?? -1)) this.#newest.set(name, command);
    this.#forgetOldCloses();
  }

  /** Gives Redis the commands that it has lost or never had, each with the time it was given. */
  async catchUp(): Promise<void> {
    const lost = [...this.#newest].filter(
      ([name, command]) =>
        this.#isCurrent(command) && command.at > (this.link.record(name)?.command?.at ?? -1),
    );
    await Promise.all([
      ...lost.map(([name, command]) => this.link.send(name, { ...command, type: 'command' })),
      ...[...this.#pending].map(([name, pending]) => this.#send(name, pending, undefined)),
    ]);
  }

  async #send(name: string, pending: Pending, after: number | undefined): Promise<void> {
    const { id, state, givenAt } = pending;
    const at = Math.max(this.link.clock.at(givenAt), pending.after + 1);
    const result = await this.link.send(name, { type: 'command', id, state, at, after });
    if (!result || this.#pending.get(name) !== pending) return;
    this.#pending.delete(name);
    this.settled({ name });
  }

  #isCurrent({ state, at }: Command): boolean {
    return state === 'isolated' || at + CLOSE_LIFE > this.link.clock.now();
  }

  #forgetOldCloses(): void {
    const now = this.link.clock.now();
    if (now < this.#nextSweep) return;
    this.#nextSweep = now + CLOSE_LIFE;
    for (const [name, command] of this.#newest)
      if (!this.#isCurrent(command)) this.#newest.delete(name);
  }
}
