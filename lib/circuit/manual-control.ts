import type { CircuitControl } from '../options/attachments';
import { CLOSE, type Commandable } from './command';

type CircuitSource = Iterable<Commandable>;

/** A switch for any number of circuits: pass it to them as `manualControl`. It keeps none alive. */
export class ManualControl implements CircuitControl {
  #isolated = false;
  readonly #attached = new WeakSet<Commandable>();
  /** Detached while isolated. `close()` still reaches them, or nothing would. */
  readonly #owedClose = new WeakSet<Commandable>();

  // Circuits are reached through their registries, so one that is evicted is out of reach at once.
  #sources: WeakRef<CircuitSource>[] = [];
  readonly #knownSources = new WeakSet<CircuitSource>();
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
  attach(circuit: Commandable, source: CircuitSource): void {
    if (this.#attached.has(circuit)) return;
    this.#attached.add(circuit);
    if (!this.#knownSources.has(source)) {
      this.#knownSources.add(source);
      // Those that were collected are swept out whenever the list has doubled.
      const count = this.#sources.push(new WeakRef(source));
      if (count >= this.#sweepAt) {
        this.#sources = this.#sources.filter((it) => it.deref());
        this.#sweepAt = 2 * this.#sources.length;
      }
    }
    if (this.#isolated) circuit.command({ to: 'isolated' }, 'attachment');
  }

  /** @internal */
  detach(circuit: Commandable): void {
    if (this.#attached.delete(circuit) && this.#isolated) this.#owedClose.add(circuit);
  }

  #command(isolated: boolean): void {
    this.#isolated = isolated;
    for (const circuit of this.#sources.flatMap((source) => [...(source.deref() ?? [])])) {
      // A callback has given the opposite command, which has reached every circuit and is the later.
      if (this.#isolated !== isolated) return;
      const isOwed = !isolated && this.#owedClose.delete(circuit) && circuit.state === 'isolated';
      if (!isOwed && !this.#attached.has(circuit)) continue;
      circuit.command(isolated ? { to: 'isolated' } : CLOSE, 'control');
    }
  }
}
