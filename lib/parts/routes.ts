import { Latency } from '../policy/latency';
import { MAX_NAMES, MAX_ROUTES } from '../policy/tuning';
import { mix } from './hash';

/** The hash of every name that is an id. */
const ID = 0;
/** A longer name is an id, and so is a number, or a name with this many digits. */
const MAX_NAME = 64;
const ID_DIGITS = 3;

/** A route, or the beginning of several. Its continuations are a list, which takes less memory than a map. */
export class Route {
  readonly #hash: number;
  #latency: Latency | undefined;
  #first: Route | undefined;
  #sibling: Route | undefined;
  /** The continuations that have been made, or `MAX_NAMES` once this place is known to hold ids. */
  #names = 0;
  /** Shared by a circuit's routes. */
  readonly #room: { left: number };

  /** With no arguments, the beginning of all the routes of a circuit. */
  constructor(hash = ID, room = { left: MAX_ROUTES }, sibling?: Route) {
    this.#hash = hash;
    this.#room = room;
    this.#sibling = sibling;
  }

  get latency(): Latency {
    return (this.#latency ??= new Latency());
  }

  /** Those of this route and of all that go on from it. */
  latencies(): Latency[] {
    return [...this.#family()].flatMap((route) => route.#latency ?? []);
  }

  /** The route that goes on with the name at `text[from..to]`. */
  next(text: string, from = 0, to = text.length): Route {
    let [hash, digits] = [1, 0];
    for (let at = from; at < to && to - from <= MAX_NAME; at++) {
      const code = text.charCodeAt(at);
      if (code >= 48 && code <= 57) digits++;
      hash = mix(hash, code);
    }
    const isId = to - from > MAX_NAME || digits >= Math.min(ID_DIGITS, to - from || 1);
    return this.step(isId ? ID : hash);
  }

  /** The route that goes on with a name that has been hashed. */
  step(hash: number): Route {
    for (let route = this.#first; route; route = route.#sibling) {
      if (route.#hash === hash) return route;
    }
    if (hash !== ID && this.#names === MAX_NAMES) return this.step(ID);
    if (this.#room.left === 0) return this;
    if (hash !== ID && ++this.#names === MAX_NAMES) this.#dropStrays();
    this.#room.left--;
    return (this.#first = new Route(hash, this.#room, this.#first));
  }

  /** The names that have not come often enough to be learnt were ids too. */
  #dropStrays(): void {
    const all = [...this.#continuations()];
    this.#first = undefined;
    for (const route of all) {
      if (route.latencies().some((it) => it.isSettled))
        [route.#sibling, this.#first] = [this.#first, route];
      else this.#room.left += [...route.#family()].length;
    }
  }

  *#continuations(): Generator<Route> {
    for (let route = this.#first; route; route = route.#sibling) yield route;
  }

  *#family(): Generator<Route> {
    yield this;
    for (const route of this.#continuations()) yield* route.#family();
  }
}
