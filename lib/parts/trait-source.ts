import type { CircuitContext } from '../classify/outcome';
import { ownValue, unlessThrown } from '../support/values';
import type { Route } from './routes';
import type { Traits } from './traits';

/** What sets a call apart from others, such as `{ table: 'orders' }`. */
export type CallTraits = Readonly<Record<string, string | number | boolean | undefined>>;

/** Reads what sets a kind of call apart. Every call is asked for its route; its traits only in trouble. */
export interface TraitSource {
  route(start: Route, context: CircuitContext): Route;
  read(traits: Traits, context: CircuitContext): void;
}

/** What a circuit may use of a call: what its caller says of it, and what can be read of it. */
export interface CallTerms {
  readonly signal?: AbortSignal;
  readonly timeout?: number;
  readonly traits?: CallTraits;
  readonly source?: TraitSource;
}

/** The terms of a call from `acquire()`, which may last any time and cannot wait. */
export const UNTIMED: CallTerms = {};

/** A call's route. A malformed request has a shorter one, and is for `fetch` to reject. */
export function routeOf(terms: CallTerms, context: CircuitContext, start: Route): Route {
  const { source, traits } = terms;
  let route = unlessThrown(() => source?.route(start, context)) ?? start;
  for (const key in traits) route = route.next(key).next(String(ownValue(traits, key)));
  return route;
}

/** Whatever reading them throws only leaves the call with fewer. */
export function readTraits(terms: CallTerms, context: CircuitContext, traits: Traits): Traits {
  unlessThrown(() => {
    traits.add('timeout', '', terms.timeout || undefined);
    traits.addFields('', terms.traits);
    terms.source?.read(traits, context);
  });
  return traits.seal();
}

/** The arguments that are read. */
const ARGUMENTS = [1, 2, 3, 4, 5, 6].map((place) => `argument ${place}`);
let functions = 0;

/** Reads the calls of one wrapped function or decorated method, which `part` shows as `label`. */
export function functionTraits(label: string): (args: readonly unknown[]) => TraitSource {
  const id = ++functions;
  const route = (start: Route): Route => start.step(id);
  return (args) => ({
    route,
    read(traits) {
      traits.add(label, '', id);
      for (const [index, value] of args.slice(0, ARGUMENTS.length).entries()) {
        traits.add(ARGUMENTS[index], '', value);
        traits.addFields(ARGUMENTS[index], value);
      }
    },
  });
}
