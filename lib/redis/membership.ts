import type { CircuitObserver } from '../circuit/circuit-events';
import type { OriginCircuit } from '../circuit/origin-circuit';
import type { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { delay } from '../support/abort';
import { ANSWER_TIMEOUT, type FleetAddress } from './connection';
import { standsOut } from './failure-reporter';
import { FleetLink } from './fleet-link';
import { SharedCircuit } from './shared-circuit';
import { SharedCommands } from './shared-commands';

/** A registry's time in a fleet, from `start()` to `stop()`. It passes news between the two. */
export class Membership {
  readonly #link: FleetLink;
  readonly #commands: SharedCommands;
  /** Only circuits to which something has happened are here. */
  readonly #circuits = new Map<OriginCircuit, SharedCircuit>();
  readonly #hasJoined = new AbortController();
  readonly #running: Promise<void>;
  #unobserve: (() => void) | undefined;

  constructor(
    private readonly registry: CircuitBreakerRegistry,
    address: FleetAddress,
  ) {
    this.#link = new FleetLink(address, {
      recordChanged: ({ name, command }) => {
        this.#commands.heard(name, command);
        this.#sync({ name });
      },
      joined: (afterGap) => this.#catchUp(afterGap),
      report: (error, name) => registry.host.events.report({ name: name || address.prefix }, error),
    });
    this.#commands = new SharedCommands(this.#link, this.#sync);
    this.#unobserve = registry.host.events.observe(this.#observer());
    for (const circuit of registry) if (circuit.state !== 'closed') this.#shared(circuit);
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
    this.#unobserve?.();
    this.#unobserve = undefined;
    for (const circuit of this.#circuits.keys()) this.#drop(circuit);
    await this.#link.stop();
    await this.#running;
    for (const [name, { state }] of this.#commands.pending) {
      const message = `The fleet stopped before Redis confirmed that the circuit is ${state}`;
      this.registry.host.events.report({ name }, new Error(message));
    }
  }

  #observer(): CircuitObserver<OriginCircuit> {
    return {
      adopted: this.#sync,
      removed: this.#drop,
      changed: (circuit, { cause }) => {
        if (cause === 'restore') this.#drop(circuit);
        this.#shared(circuit)?.changed(cause);
      },
      probing: (circuit) => this.#circuits.get(circuit)?.probing(),
      steered: (circuit, to, cause) => {
        if (cause === 'hand' || cause === 'control') this.#shared(circuit)?.share(to);
      },
      judged: (circuit, { call, judgement, suspect }) => {
        // The trouble of a part is this process's own.
        if (suspect) return;
        const isNews = judgement.verdict === 'failure' && standsOut(circuit.status());
        (isNews ? this.#shared(circuit) : this.#circuits.get(circuit))?.judged(call, judgement);
      },
    };
  }

  async #catchUp(afterGap: boolean): Promise<void> {
    // Calls may come before Redis answers again, so what has been read is applied first.
    for (const circuit of this.registry) this.#sync(circuit);
    await this.#commands.catchUp();
    this.#hasJoined.abort();
    if (afterGap) await Promise.all(Array.from(this.#circuits.values(), (it) => it.rejoin()));
  }

  readonly #sync = ({ name }: { name: string }): void => {
    const circuit = this.registry.get(name);
    const isKnown = this.#link.record(name) ?? this.#commands.newest.get(name);
    if (circuit && isKnown) this.#shared(circuit)?.sync();
  };

  /** A circuit that was deleted still works for whoever holds it, but no longer speaks for its name. */
  #shared(circuit: OriginCircuit): SharedCircuit | undefined {
    const isOurs = this.#unobserve && this.registry.get(circuit.name) === circuit;
    if (isOurs && !this.#circuits.has(circuit)) {
      this.#circuits.set(circuit, new SharedCircuit(circuit, this.#link, this.#commands));
    }
    return this.#circuits.get(circuit);
  }

  readonly #drop = (circuit: OriginCircuit): void => {
    this.#circuits.get(circuit)?.leave();
    this.#circuits.delete(circuit);
  };
}
