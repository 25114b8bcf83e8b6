import type { CircuitState } from './circuit-state-provider';

/** A `ManualControl`. */
export type CircuitControl = Pick<ManualControl, keyof ManualControl>;

/** A circuit, as a control sees it. */
export interface Controlled {
  readonly state: CircuitState;
  steer(to: 'isolated' | 'closed', cause: 'control' | 'attachment'): void;
}

/** A switch for any number of circuits: pass it to them as `manualControl`. It keeps none alive. */
export class ManualControl {
  #isolated = false;
  /** `false` for one that was detached while isolated. `close()` still reaches it, or nothing would. */
  readonly #attached = new WeakMap<Controlled, boolean>();
  // Circuits are reached through their registries, so one that is evicted is out of reach at once.
  #sources: WeakRef<Iterable<Controlled>>[] = [];
  readonly #knownSources = new WeakSet<Iterable<Controlled>>();
  #sweepAt = 2;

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
  attach(circuit: Controlled, source: Iterable<Controlled>): void {
    if (this.#attached.get(circuit)) return;
    this.#attached.set(circuit, true);
    // Those that were collected are swept out whenever the list has doubled.
    if (this.#sources.length >= this.#sweepAt) {
      this.#sources = this.#sources.filter((it) => it.deref());
      this.#sweepAt = 2 * this.#sources.length + 2;
    }
    if (!this.#knownSources.has(source)) this.#sources.push(new WeakRef(source));
    this.#knownSources.add(source);
    if (this.#isolated) circuit.steer('isolated', 'attachment');
  }

  /** @internal */
  detach(circuit: Controlled): void {
    if (this.#attached.delete(circuit) && this.#isolated) this.#attached.set(circuit, false);
  }

  #command(isolated: boolean): void {
    this.#isolated = isolated;
    for (const circuit of this.#sources.flatMap((source) => [...(source.deref() ?? [])])) {
      // A callback has given the opposite command, which has reached every circuit and is the later.
      if (this.#isolated !== isolated) return;
      if (this.#attached.get(circuit)) circuit.steer(isolated ? 'isolated' : 'closed', 'control');
      else if (!isolated && this.#attached.delete(circuit) && circuit.state === 'isolated')
        circuit.steer('closed', 'control');
    }
  }
}
