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
  /** By circuit: the newest that is known, and the one given here that Redis has not confirmed. */
  readonly newest = new Map<string, Command>();
  readonly pending = new Map<string, Pending>();
  #nextSweep = 0;

  /** `settled` is called when Redis has put a command given here in order. */
  constructor(
    private readonly link: FleetLink,
    private readonly settled: (circuit: { name: string }) => void,
  ) {}

  /** Shares a command that was given here, and returns its id. */
  give(name: string, state: Command['state']): string {
    const after = this.newest.get(name)?.at ?? 0;
    const pending = { id: crypto.randomUUID(), state, givenAt: monotonicClock.now(), after };
    this.pending.set(name, pending);
    void this.#send(name, pending, after);
    return pending.id;
  }

  heard(name: string, command: Command | undefined): void {
    if (command && command.at > (this.newest.get(name)?.at ?? -1)) this.newest.set(name, command);
    const now = this.link.clock.now();
    if (now < this.#nextSweep) return;
    this.#nextSweep = now + CLOSE_LIFE;
    for (const [name, it] of this.newest) if (!this.#isCurrent(it)) this.newest.delete(name);
  }

  /** Gives Redis the commands that it has lost or never had, each with the time it was given. */
  async catchUp(): Promise<void> {
    const storedAt = (name: string): number => this.link.record(name)?.command?.at ?? -1;
    const sending = [...this.newest]
      .filter(([name, it]) => this.#isCurrent(it) && it.at > storedAt(name))
      .map(([name, it]) => this.link.send(name, { ...it, type: 'command' }));
    const given = [...this.pending].map(([name, pending]) => this.#send(name, pending));
    await Promise.all([...sending, ...given]);
  }

  async #send(name: string, pending: Pending, after?: number): Promise<void> {
    const { id, state, givenAt } = pending;
    const at = Math.max(this.link.clock.at(givenAt), pending.after + 1);
    const result = await this.link.send(name, { type: 'command', id, state, at, after });
    if (!result || this.pending.get(name) !== pending) return;
    this.pending.delete(name);
    this.settled({ name });
  }

  #isCurrent({ state, at }: Command): boolean {
    return state === 'isolated' || at + CLOSE_LIFE > this.link.clock.now();
  }
}
