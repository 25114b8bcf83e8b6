import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { guardDispatch, type Dispatch } from './circuit-interceptor';
import type { Guard } from './guard';

type Dispatcher = { dispatch: Dispatch } & Record<PropertyKey, unknown>;

/** Where every copy of undici keeps the global dispatcher, for each version of its interface. */
const SLOTS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const slots = globalThis as Record<symbol, Dispatcher | undefined>;

/** undici's global dispatcher, behind a guard. */
export class GlobalDispatcher {
  readonly #guard: Guard;
  readonly #guarded = new WeakMap<Dispatcher, Dispatcher>();
  readonly #originals = new WeakMap<Dispatcher, Dispatcher>();
  #isKept = false;

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  /** Guards it, and any that replaces it, until the returned function is called. */
  keepGuarded(): () => void {
    // Node makes the dispatcher when it loads its own undici.
    new Headers();
    this.#isKept = true;
    this.#cover();
    // Nothing tells of `setGlobalDispatcher()` before the next request.
    subscribe('undici:request:create', this.#cover);
    return () => {
      unsubscribe('undici:request:create', this.#cover);
      this.#isKept = false;
      this.#uncover();
    };
  }

  /** Runs a `fetch`, which takes the dispatcher at once and keeps it for its redirects. */
  bypass<Result>(send: () => Result): Result {
    this.#uncover();
    try {
      return send();
    } finally {
      this.#cover();
    }
  }

  readonly #cover = (): void => {
    for (const slot of SLOTS) {
      const found = slots[slot];
      if (!this.#isKept || !found || this.#originals.has(found)) continue;
      slots[slot] = this.#guarded.get(found) ?? this.#wrap(found);
    }
  };

  #uncover(): void {
    for (const slot of SLOTS) {
      const original = slots[slot] && this.#originals.get(slots[slot]);
      if (original) slots[slot] = original;
    }
  }

  /** Not `compose()`, which undici 5 lacks, and which in 7 translates every handler. */
  #wrap(original: Dispatcher): Dispatcher {
    const dispatch = guardDispatch(this.#guard, (...args) => original.dispatch(...args));
    const guarded = new Proxy(original, {
      get(_, key) {
        if (key === 'dispatch') return dispatch;
        // These may reach private fields. `request()` and its like must reach this `dispatch`.
        const isOwn = key === 'close' || key === 'destroy';
        return isOwn ? (original[key] as Dispatch | undefined)?.bind(original) : original[key];
      },
    });
    this.#guarded.set(original, guarded);
    this.#originals.set(guarded, original);
    return guarded;
  }
}
