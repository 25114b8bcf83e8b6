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
  #isSwapping = false;

  constructor(guard: Guard) {
    this.#guard = guard;
  }

  /** Guards it, and any that replaces it, until the returned function is called. */
  keepGuarded(): () => void {
    this.#isKept = true;
    this.#cover();
    for (const slot of SLOTS) if (!slots[slot]) this.#awaitUndici(slot);
    // Nothing tells of `setGlobalDispatcher()` before the next request.
    subscribe('undici:request:create', this.#cover);
    return () => {
      unsubscribe('undici:request:create', this.#cover);
      this.#isKept = false;
      this.#swap(this.#originalOf);
    };
  }

  /** Runs a `fetch`, which takes the dispatcher at once and keeps it for its redirects. */
  bypass<Result>(send: () => Result): Result {
    this.#swap(this.#originalOf);
    try {
      return send();
    } finally {
      this.#cover();
    }
  }

  /** The first undici to load looks at its slot, and then fills it. To load one here could put an older one first. */
  #awaitUndici(slot: symbol): void {
    Object.defineProperty(slots, slot, {
      configurable: true,
      get: () => void (this.#isSwapping || Promise.resolve().then(this.#cover)),
      set: (value: unknown) => Object.defineProperty(slots, slot, { value, writable: true }),
    });
  }

  readonly #cover = (): void => {
    if (this.#isKept) this.#swap(this.#guardedOf);
  };

  readonly #originalOf = (found: Dispatcher): Dispatcher => this.#originals.get(found) ?? found;

  readonly #guardedOf = (found: Dispatcher): Dispatcher =>
    this.#originals.has(found) ? found : (this.#guarded.get(found) ?? this.#wrap(found));

  #swap(choose: (found: Dispatcher) => Dispatcher): void {
    this.#isSwapping = true;
    for (const slot of SLOTS) {
      const found = slots[slot];
      const chosen = found && choose(found);
      if (chosen !== found) slots[slot] = chosen;
    }
    this.#isSwapping = false;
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
