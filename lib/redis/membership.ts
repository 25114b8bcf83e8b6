import type { CircuitObserver } from '../circuit/circuit-observer';
import type { StateMachine } from '../circuit/state-machine';
import type { CircuitStore } from '../registry/circuit-store';
import { delay } from '../support/delay';
import { ANSWER_TIMEOUT, type FleetAddress } from './connection';
import { MIN_STREAK } from './evidence-reporter';
import { FleetCircuit } from './fleet-circuit';
import { FleetLink } from './fleet-link';
import { SharedCommands } from './shared-commands';

/** A registry's time in a fleet, from `start()` to `stop()`. It passes news between the two. */
export class Membership {
  readonly #store: CircuitStore;
  readonly #link: FleetLink;
  readonly #commands: SharedCommands;
  /** Only circuits to which something has happened are here. */
  readonly #circuits = new Map<StateMachine, FleetCircuit>();
  readonly #hasJoined = new AbortController();
  readonly #unobserve: () => void;
  readonly #running: Promise<void>;
  #isMember = true;

  constructor(store: CircuitStore, address: FleetAddress) {
    this.#store = store;
    this.#link = new FleetLink(address, {
      recordChanged: ({ name, command }) => {
        this.#commands.heard(name, command);
        this.#sync(store.find(name));
      },
      joined: (afterGap) => this.#catchUp(afterGap),
      report: (error, name = address.prefix) => {
        store.events.report({ name }, error);
      },
    });
    this.#commands = new SharedCommands(this.#link, (name) => {
      this.#sync(store.find(name));
    });
    for (const machine of store.machines()) if (machine.phase.state !== 'closed') this.#of(machine);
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
      weighed: (permit, verdict) => {
        const { machine } = permit;
        const isNews = machine.evidence.streak >= MIN_STREAK;
        (isNews ? this.#of(machine) : this.#circuits.get(machine))?.weighed(permit, verdict);
      },
      delayProbe: (machine) => this.#circuits.get(machine)?.delayProbe(),
    };
  }

  async #catchUp(afterGap: boolean): Promise<void> {
    // Calls may come before Redis answers again, so what has been read is applied first.
    for (const machine of this.#store.machines()) this.#sync(machine);
    await this.#commands.catchUp();
    this.#hasJoined.abort();
    if (afterGap)
      await Promise.all(Array.from(this.#circuits.values(), (circuit) => circuit.rejoin()));
  }

  #sync(machine: StateMachine | undefined): void {
    if (machine && (this.#link.record(machine.name) ?? this.#commands.newest(machine.name))) {
      this.#of(machine)?.sync();
    }
  }

  /** A circuit that was deleted still works for whoever holds it, but no longer speaks for its name. */
  #of(machine: StateMachine): FleetCircuit | undefined {
    let circuit = this.#circuits.get(machine);
    if (!circuit && this.#isMember && this.#store.find(machine.name) === machine) {
      this.#circuits.set(
        machine,
        (circuit = new FleetCircuit(machine, this.#link, this.#commands)),
      );
    }
    return circuit;
  }

  #drop(machine: StateMachine): void {
    this.#circuits.get(machine)?.leave();
    this.#circuits.delete(machine);
  }
}
