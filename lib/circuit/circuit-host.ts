import type { LayerOptions } from '../options/circuit-options';
import { Settings } from '../options/settings';
import type { OutageStatus } from '../policy/outage';
import { announce } from './announce';
import type { Call, CallReport } from './call';
import { CircuitEvents } from './circuit-events';
import type { SetupHost } from './circuit-setup';
import type { Transition } from './circuit-status';
import type { Cause, Command } from './command';
import type { OriginCircuit } from './origin-circuit';
import type { PartNews } from './part';

/** How the library's own parts follow a registry's circuits. They hear before users do, and never throw. */
export interface CircuitObserver {
  added?(circuit: OriginCircuit): void;
  /** A new, reset or restored circuit has met its first caller, whose callbacks now apply. */
  adopted?(circuit: OriginCircuit): void;
  /** The circuit was deleted or evicted. */
  removed?(circuit: OriginCircuit): void;
  changed?(circuit: OriginCircuit, transition: Transition): void;
  partChanged?(circuit: OriginCircuit, ...news: PartNews): void;
  /** A closed circuit has come through its probation, so the next opening is a new outage. */
  outageEnded?(circuit: OriginCircuit, outage: OutageStatus): void;
  /** A command is about to be carried out, whether or not it changes anything. */
  commanded?(circuit: OriginCircuit, command: Command, cause: Cause): void;
  /** A probe is about to go out. */
  probing?(circuit: OriginCircuit): void;
  /** A call of the current phase has been added to the evidence, and acted on. */
  judged?(circuit: OriginCircuit, call: Call, report: CallReport): void;
}

/** Where circuits live: a registry, or what stands in for one around a circuit made with `new`. */
export interface CircuitHost extends SetupHost {
  /** The last of them tells users. */
  readonly observers: readonly CircuitObserver[];
}

/** Passes the circuits' news on to callbacks and listeners. */
export const ANNOUNCER: CircuitObserver = {
  changed(circuit, transition) {
    announce(circuit.gate.events, transition);
  },
  partChanged(circuit, name, event) {
    circuit.gate.events.announce(name, event);
  },
};

const ONLY_USERS = [ANNOUNCER];
const DEFAULT_SETTINGS = new Settings();
/** Only a registry takes listeners, so this runs nothing but callbacks. */
const UNHEARD = new CircuitEvents();

/** The host of one circuit that belongs to no registry. */
export class StandaloneHost implements CircuitHost {
  readonly settings: Settings;
  readonly #circuit: OriginCircuit;

  constructor(circuit: OriginCircuit, options: LayerOptions) {
    this.#circuit = circuit;
    this.settings = DEFAULT_SETTINGS.with(Object.keys(options).length > 0 ? options : undefined);
    options.stateProvider?.serve(this, circuit.name);
  }

  get events(): CircuitEvents {
    return UNHEARD;
  }

  get observers(): readonly CircuitObserver[] {
    return ONLY_USERS;
  }

  overrideOf(): undefined {
    return undefined;
  }

  get(): OriginCircuit {
    return this.#circuit;
  }

  *[Symbol.iterator](): Iterator<OriginCircuit> {
    yield this.#circuit;
  }
}
