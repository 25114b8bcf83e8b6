import { Latency } from '../policy/latency';
import { MAX_NAMES, MAX_ROUTES } from '../policy/tuning';
import { mix } from './traits';

/** The hash of every name that is an id. */
const ID = 0;
/** A longer name is an id, and so is a number, or a name with this many digits. */
const MAX_NAME = 64;
const ID_DIGITS = 3;

/** A route, or the beginning of several. With no arguments, the beginning of all the routes of a circuit. */
export class Route {
  #latency: Latency | undefined;
  /** A list takes less memory than a map. */
  #continuations: readonly Route[] = [];
  /** The continuations that have been made, or `MAX_NAMES` once this place is known to hold ids. */
  #names = 0;

  constructor(
    private readonly hash = ID,
    /** Shared by a circuit's routes. */
    private readonly room = { left: MAX_ROUTES },
  ) {}

  get latency(): Latency {
    return (this.#latency ??= new Latency());
  }

  /** Whether the latency of this route, or of one that goes on from it, passes a test. */
  some(test: (latency: Latency) => boolean): boolean {
    if (this.#latency && test(this.#latency)) return true;
    return this.#continuations.some((it) => it.some(test));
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
    for (const route of this.#continuations) if (route.hash === hash) return route;
    if (hash !== ID && this.#names === MAX_NAMES) return this.step(ID);
    if (this.room.left === 0) return this;
    if (hash !== ID) this.#names++;
    this.room.left--;
    const route = new Route(hash, this.room);
    this.#continuations = this.#continuations.concat(route);
    return route;
  }
}
