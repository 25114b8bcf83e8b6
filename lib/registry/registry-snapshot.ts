import type { CircuitRecord } from '../circuit/circuit-record';

/** A circuit as a registry stores it. */
export interface StoredCircuit extends CircuitRecord {
  /** The wall-clock time of the snapshot, in milliseconds since the epoch. */
  takenAt: number;
  /** Whether the circuit is exempt from eviction. */
  kept: boolean;
}

/** A registry's circuits as plain JSON, for `restore()`. Options are not part of it. */
export interface RegistrySnapshot {
  version: 1;
  circuits: StoredCircuit[];
}
