import type { CircuitHost } from './circuit-host';
import type { StateMachine } from './state-machine';
import { close, isolate } from './transitions';

/** A switch for any number of circuits: pass it to them as `manualControl`. It keeps none alive. */
export class ManualControl {
  #isolated = false;
  readonly #attached = new WeakSet<StateMachine>();
  /** Detached while isolated. `close()` still reaches them, or nothing would. */
  readonly #owedClose = new WeakSet<StateMachine>();

  // Circuits are reached through their hosts, so one that is evicted is out of reach at once.
  readonly #hosts = new Set<WeakRef<CircuitHost>>();
  readonly #knownHosts = new WeakSet<CircuitHost>();
  readonly #collected = new FinalizationRegistry<WeakRef<CircuitHost>>((host) => {
    this.#hosts.delete(host);
  });

  /** Whether the latest command was `isolate()`. */
  get isIsolated(): boolean {
    return this.#isolated;
  }

  /** Holds every attached circuit open until `close()`, and any that is attached meanwhile. */
  isolate(): void {
    this.#command(true);
  }

  /** Closes every attached circuit, whether it was isolated or opened by failures. */
  close(): void {
    this.#command(false);
  }

  /** @internal */
  attach(machine: StateMachine): void {
    if (this.#attached.has(machine)) return;
    this.#attached.add(machine);
    if (!this.#knownHosts.has(machine.host)) {
      const host = new WeakRef(machine.host);
      this.#knownHosts.add(machine.host);
      this.#hosts.add(host);
      this.#collected.register(machine.host, host);
    }
    if (this.#isolated) isolate(machine, 'attachment');
  }

  /** @internal */
  detach(machine: StateMachine): void {
    if (this.#attached.delete(machine) && this.#isolated) this.#owedClose.add(machine);
  }

  #command(isolated: boolean): void {
    this.#isolated = isolated;
    const machines = [...this.#hosts].flatMap((host) => [...(host.deref()?.machines() ?? [])]);
    for (const machine of machines) {
      // A callback has given the opposite command, which has reached every circuit and is the later.
      if (this.#isolated !== isolated) return;
      const isOwed =
        !isolated && this.#owedClose.delete(machine) && machine.phase.state === 'isolated';
      if (isOwed || this.#attached.has(machine)) (isolated ? isolate : close)(machine, 'control');
    }
  }
}
