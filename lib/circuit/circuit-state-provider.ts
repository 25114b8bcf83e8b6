import type { CircuitState, StateReader, StateSource } from '../options/attachments';

/** A read-only view of one circuit: pass it to that circuit as `stateProvider`. */
export class CircuitStateProvider implements StateReader {
  #source: StateSource | undefined;
  #name = '';

  /** The circuit's state, or `undefined` until the provider is attached to one. */
  get state(): CircuitState | undefined {
    return this.#source?.get(this.#name)?.state;
  }

  /** A description of the circuit's latest failure since it last closed. */
  get lastHandled(): string | undefined {
    return this.#source?.get(this.#name)?.lastHandled;
  }

  /** @internal */
  canServe(source: object | undefined, name: unknown): boolean {
    return !this.#source || (this.#source === source && this.#name === name);
  }

  /** @internal */
  serve(source: StateSource, name: string): void {
    this.#source = source;
    this.#name = name;
  }
}
