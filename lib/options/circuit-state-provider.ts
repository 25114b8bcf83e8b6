/** Where a circuit stands. An open circuit stays `'open'` past its break, until a call probes it. */
export type CircuitState = 'closed' | 'open' | 'half-open' | 'isolated';

/** A `CircuitStateProvider`. */
export type StateReader = Pick<CircuitStateProvider, keyof CircuitStateProvider>;

/** The circuit is looked up by name, so the view holds when it is deleted and made again. */
type StateSource = { get(name: string): Pick<StateReader, 'state' | 'lastHandled'> | undefined };

/** A read-only view of one circuit: pass it to that circuit as `stateProvider`. */
export class CircuitStateProvider {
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
    [this.#source, this.#name] = [source, name];
  }
}
