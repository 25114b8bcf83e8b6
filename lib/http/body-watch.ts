import { abortError } from '../classify/finding';
import { VERSION } from '../support/shared-by-builds';
import { unlessThrown } from '../support/values';
import { READERS, WatchedBody } from './watched-body';

/** How a body ended: whole, out of sight, or in an error. A reader that leaves early is an `AbortError`. */
export type BodyEnd = { error: unknown } | 'whole' | 'unseen';

const BODY = Symbol.for(`ofetch-breaker.body@${VERSION}`);
type Watched = Response & { [BODY]: WatchedBody };

/** For each class of response, the prototype that is put in front of its own. */
const prototypes = new WeakMap<object, object>();

/**
 * Tells when a response's body is first read and how it ends, and reads nothing itself.
 *
 * No copy of a response has the original's `url`, `type` or immutable headers. So the response stays the
 * runtime's own, and only the members that reach its body are overridden.
 */
export class BodyWatch {
  /** A read that waits this long ends the body. */
  idleTimeout: number | undefined;
  #onRead: (() => void)[] = [];
  #onEnd: ((end: BodyEnd) => void)[] = [];
  #end: BodyEnd | undefined;
  /** The response and its clones, less those that have been cancelled. */
  #wanted = 0;

  /** The watch of a response, or `undefined` if that has nothing left to read, or is a test's stub. */
  static of(response: Response): BodyWatch | undefined {
    return unlessThrown(() => {
      if (BODY in response) return (response as Watched)[BODY].watch;
      const isStream = response.body?.locked === false && !Object.hasOwn(response, 'body');
      if (!isStream || response.headers.get('content-length') === '0') return undefined;
      return Object.isExtensible(response) ? new BodyWatch().add(response) : undefined;
    });
  }

  /** Of two clients' limits the shorter applies. */
  limitIdleTime(ms: number): void {
    this.idleTimeout = Math.min(ms, this.idleTimeout ?? ms);
  }

  onRead(listener: () => void): void {
    this.#onRead.push(listener);
  }

  /** Calls back at once if the body has ended. */
  onEnd(listener: (end: BodyEnd) => void): void {
    if (this.#end) listener(this.#end);
    else this.#onEnd.push(listener);
  }

  // What the bodies tell their watch.

  add(response: Response): this {
    const base = Object.getPrototypeOf(response) as Response;
    let prototype = prototypes.get(base);
    if (!prototype) prototypes.set(base, (prototype = watchingPrototype(base)));
    (response as Watched)[BODY] = new WatchedBody(this, response, base);
    Object.setPrototypeOf(response, prototype);
    this.#wanted++;
    return this;
  }

  reading(): void {
    if (this.#end && this.#end !== 'unseen') return;
    for (const listener of this.#onRead.splice(0)) listener();
  }

  cancelled(): void {
    if (--this.#wanted === 0) this.ended({ error: abortError() });
  }

  ended(end: BodyEnd): void {
    this.#end ??= end;
    for (const listener of this.#onEnd.splice(0)) listener(end);
  }
}

function watchingPrototype(base: Response): object {
  const members = {
    get body() {
      return (this as unknown as Watched)[BODY].stream;
    },
    get bodyUsed() {
      return (this as unknown as Watched)[BODY].isUsed;
    },
    clone(this: Watched) {
      return this[BODY].clone();
    },
  };
  for (const name of READERS.filter((it) => it in base)) {
    Reflect.set(members, name, function (this: Watched) {
      return this[BODY].readAll(name);
    });
  }
  return Object.setPrototypeOf(members, base) as object;
}
