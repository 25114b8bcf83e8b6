import type { Settings } from '../options/settings';
import type { CircuitEvents } from './circuit-events';
import type { CircuitObserver } from './circuit-observer';
import type { StateMachine } from './state-machine';

/** Where circuits live: a registry, or the stand-in for one that a bare circuit has. */
export interface CircuitHost {
  /** The layer under each circuit's own options. */
  readonly settings: Settings;
  readonly events: CircuitEvents;
  readonly observers: readonly CircuitObserver[];
  find(name: string): StateMachine | undefined;
  machines(): Iterable<StateMachine>;
}
