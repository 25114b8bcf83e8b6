// What options know of the two objects that are attached to circuits, which are made further on.

/** Where a circuit stands. An open circuit stays `'open'` past its break, until a call probes it. */
export type CircuitState = 'closed' | 'open' | 'half-open' | 'isolated';

/** A `ManualControl`. */
export interface CircuitControl {
  readonly isIsolated: boolean;
  isolate(): void;
  close(): void;
}

/** A `CircuitStateProvider`. */
export interface StateReader {
  readonly state: CircuitState | undefined;
  readonly lastHandled: string | undefined;
  /** @internal The circuit is looked up by name, so the view holds when it is deleted and made again. */
  serve(source: StateSource, name: string): void;
}

/** Where a state provider finds its circuit. */
export interface StateSource {
  get(name: string): Pick<StateReader, 'state' | 'lastHandled'> | undefined;
}
