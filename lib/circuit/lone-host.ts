import type { Settings } from '../options/settings';
import { CircuitEvents } from './circuit-events';
import type { CircuitHost } from './circuit-host';
import { StateMachine } from './state-machine';

/** Nobody can listen to a circuit outside a registry, so all of them share one emitter. */
const events = new CircuitEvents();
const observers: readonly never[] = [];

/** The host of one circuit that belongs to no registry. */
export class LoneHost implements CircuitHost {
  readonly settings: Settings;
  readonly events = events;
  readonly observers = observers;
  readonly machine: StateMachine;

  constructor(name: string, settings: Settings) {
    this.settings = settings;
    this.machine = new StateMachine(name, this);
  }

  find(): StateMachine {
    return this.machine;
  }

  machines(): StateMachine[] {
    return [this.machine];
  }
}
