import type { CircuitContext } from '../classify/outcome';
import type { Route } from './routes';
import type { Traits } from './traits';

/** Reads what sets a kind of call apart. Every call is asked for its route; its traits only in trouble. */
export interface TraitSource {
  route(start: Route, context: CircuitContext): Route;
  read(traits: Traits, context: CircuitContext): void;
}

/** The arguments that are read. */
const ARGUMENTS = [1, 2, 3, 4, 5, 6].map((place) => `argument ${place}`);

/** One call of a wrapped function or a decorated method, which `part` shows as `label`. */
export class FunctionCall implements TraitSource {
  static #functions = 0;
  readonly #id: number;
  readonly #label: string;
  readonly #args: readonly unknown[];

  constructor(id: number, label: string, args: readonly unknown[]) {
    this.#id = id;
    this.#label = label;
    this.#args = args;
  }

  /** Tells a function from others of the same name. */
  static newId(): number {
    return ++this.#functions;
  }

  route(start: Route): Route {
    return start.step(this.#id);
  }

  read(traits: Traits): void {
    traits.add(this.#label, '', this.#id);
    for (const [index, value] of this.#args.slice(0, ARGUMENTS.length).entries()) {
      traits.add(ARGUMENTS[index], '', value);
      traits.addFields(ARGUMENTS[index], value);
    }
  }
}
