import type { CircuitObserver } from '../circuit/circuit-host';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { delay } from '../support/delay';
import { ANSWER_TIMEOUT, type FleetAddress } from './connection';
import { MIN_STREAK } from './evidence-reporter';
import { FleetCircuit } from './fleet-circuit';
import { FleetLink } from './fleet-link';
import { SharedCommands } from './shared-commands';

/** A registry's time in a fleet, from `start()` to `stop()`. It passes news between the two. */
export class Membership {
  readonly #store: CircuitBreakerRegistry;
  readonly #link: FleetLink;
  readonly #commands: SharedCommands;
  /** Only circuits to which something has happened are here. */
  readonly #circuits = new Map<OriginCircuit, FleetCircuit>();
  readonly #hasJoined = new AbortController();
  readonly #unobserve: () => void;
  readonly #running: Promise<void>;
  #isMember = true;

  constructor(store: CircuitBreakerRegistry, address: FleetAddress) {
    this.#store = store;
    this.#link = new FleetLink(address, {
      recordChanged: ({ name, command }) => {
        this.#commands.heard(name, command);
        this.#sync(store.get(name));
      },
      joined: (afterGap) => this.#catchUp(afterGap),
      report: (error, name = address.prefix) => {
        store.events.report({ name }, error);
      },
    });
    this.#commands = new SharedCommands(this.#link, (name) => {
      this.#sync(store.get(name));
    });
    for (const machine of store) if (machine.phase.state !== 'closed') this.#of(machine);
    this.#unobserve = store.observe(this.#observer());
    this.#running = this.#link.run();
  }

  /** Resolves when the fleet's state has been read for the first time, or after `ms`. */
  joined(ms: number): Promise<void> {
    return delay(ms, this.#hasJoined.signal);
  }

  async leave(): Promise<void> {
    // A script that starts, isolates and stops must get its command through.
    if (this.#commands.pending.size > 0) await this.joined(ANSWER_TIMEOUT);
    this.#hasJoined.abort();
    this.#isMember = false;
    this.#unobserve();
    for (const machine of this.#circuits.keys()) this.#drop(machine);
    await this.#link.stop();
    await this.#running;
    for (const [name, { state }] of this.#commands.pending) {
      const message = `The fleet stopped before Redis confirmed that the circuit is ${state}`;
      this.#store.events.report({ name }, new Error(message));
    }
  }

  #observer(): CircuitObserver {
    return {
      adopted: (machine) => {
        this.#sync(machine);
      },
      removed: (machine) => {
        this.#drop(machine);
      },
      replacing: (machine) => {
        this.#drop(machine);
      },
      changed: (machine, cause) => this.#of(machine)?.changed(cause),
      commanded: (machine, state, cause) => {
        if (cause === 'hand' || cause === 'control') this.#of(machine)?.share(state);
      },
      judged: (machine, permit, judgement) => {
        const verdict = judgement.ending === 'cancellation' ? 'ignore' : judgement.verdict;
        const isNews = machine.health.evidence.streak >= MIN_STREAK;
        (isNews ? this.#of(machine) : this.#circuits.get(machine))?.weighed(permit, verdict);
      },
      delayProbe: (machine) => this.#circuits.get(machine)?.delayProbe(),
    };
  }

  async #catchUp(afterGap: boolean): Promise<void> {
    // Calls may come before Redis answers again, so what has been read is applied first.
    for (const machine of this.#store) this.#sync(machine);
    await this.#commands.catchUp();
    this.#hasJoined.abort();
    if (afterGap)
      await Promise.all(Array.from(this.#circuits.values(), (circuit) => circuit.rejoin()));
  }

  #sync(machine: OriginCircuit | undefined): void {
    if (machine && (this.#link.record(machine.name) ?? this.#commands.newest(machine.name))) {
      this.#of(machine)?.sync();
    }
  }

  /** A circuit that was deleted still works for whoever holds it, but no longer speaks for its name. */
  #of(machine: OriginCircuit): FleetCircuit | undefined {
    let circuit = this.#circuits.get(machine);
    if (!circuit && this.#isMember && this.#store.get(machine.name) === machine) {
      this.#circuits.set(
        machine,
        (circuit = new FleetCircuit(machine, this.#link, this.#commands)),
      );
    }
    return circuit;
  }

  #drop(machine: OriginCircuit): void {
    this.#circuits.get(machine)?.leave();
    this.#circuits.delete(machine);
  }
}
