import type { CircuitHost } from './circuit-host';
import type { CircuitState } from './phase';

/** A read-only view of one circuit: pass it to that circuit as `stateProvider`. */
export class CircuitStateProvider {
  // The circuit is looked up by name, so the view holds when it is deleted and made again.
  #host: CircuitHost | undefined;
  #name = '';

  /** The circuit's state, or `undefined` until the provider is attached to one. */
  get state(): CircuitState | undefined {
    return this.#host?.find(this.#name)?.phase.state;
  }

  /** A description of the circuit's latest failure since it last closed. */
  get lastHandled(): string | undefined {
    return this.#host?.find(this.#name)?.evidence.lastHandled;
  }

  /** @internal */
  canServe(host: CircuitHost | undefined, name: unknown): boolean {
    return !this.#host || (this.#host === host && this.#name === name);
  }

  /** @internal */
  serve(host: CircuitHost, name: string): void {
    this.#host = host;
    this.#name = name;
  }
}
