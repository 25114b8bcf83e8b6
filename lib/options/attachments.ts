// What options know of the two objects that are attached to circuits, which are made further on.

/** Where a circuit stands. An open circuit stays `'open'` past its break, until a call probes it. */
export type CircuitState = 'closed' | 'open' | 'half-open' | 'isolated';

/** What an attachment may read of a circuit, and ask of it. */
export interface Attachable {
  readonly state: CircuitState;
  readonly lastHandled: string | undefined;
  /** @internal */
  isolateFor(cause: 'control' | 'attachment'): void;
  /** @internal */
  closeFor(cause: 'control'): void;
}

/** Where an attachment finds its circuits, so that it never holds one that has been removed. */
export interface CircuitSource extends Iterable<Attachable> {
  get(name: string): Attachable | undefined;
}

/** A `ManualControl`. */
export interface CircuitControl {
  readonly isIsolated: boolean;
  isolate(): void;
  close(): void;
  /** @internal */
  attach(circuit: Attachable, source: CircuitSource): void;
  /** @internal */
  detach(circuit: Attachable): void;
}

/** A `CircuitStateProvider`. */
export interface StateReader {
  readonly state: CircuitState | undefined;
  readonly lastHandled: string | undefined;
  /** @internal */
  canServe(source: object | undefined, name: unknown): boolean;
  /** @internal */
  serve(source: CircuitSource, name: string): void;
}
