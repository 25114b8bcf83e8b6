import { OriginCircuit } from '../circuit/origin-circuit';
import type { StateMachine } from '../circuit/state-machine';
import { Link } from '../support/linked-list';

/** A circuit's place in a registry. */
export class Slot extends Link {
  readonly machine: StateMachine;
  /** A kept circuit stays until it is deleted, and does not count towards `maxCircuits`. */
  kept = false;
  #circuit: OriginCircuit | undefined;

  constructor(machine: StateMachine) {
    super();
    this.machine = machine;
  }

  /** The circuit as users see it. Most of a client's are never asked for. */
  get circuit(): OriginCircuit {
    return (this.#circuit ??= new OriginCircuit(undefined, this.machine));
  }
}
