import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { attempt } from '../support/reject-later';
import { guardDispatch, type Dispatch } from './circuit-interceptor';
import type { Guard } from './guard';

type Dispatcher = { dispatch: Dispatch } & Record<PropertyKey, unknown>;

/** Where every copy of undici keeps the global dispatcher, for each version of its interface. */
const SLOTS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const slots = globalThis as Record<symbol, Dispatcher | undefined>;

/** Guards undici's global dispatcher, and any that replaces it, until `release`. */
export class GlobalDispatcher {
  /** The two forms of each dispatcher, by either. */
  readonly #forms = new WeakMap<Dispatcher, Record<'original' | 'guarded', Dispatcher>>();
  #isKept = true;
  #isSwapping = false;

  constructor(private readonly guard: Guard) {
    this.#cover();
    for (const slot of SLOTS) if (!slots[slot]) this.#awaitUndici(slot);
    // Nothing tells of `setGlobalDispatcher()` before the next request.
    subscribe('undici:request:create', this.#cover);
  }

  readonly release = (): void => {
    unsubscribe('undici:request:create', this.#cover);
    this.#isKept = false;
    this.#swapTo('original');
  };

  /** Runs a `fetch`, which takes the dispatcher at once and keeps it for its redirects. */
  bypass(send: () => Promise<Response>): Promise<Response> {
    this.#swapTo('original');
    const sending = attempt(send);
    this.#cover();
    return sending;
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
    if (this.#isKept) this.#swapTo('guarded');
  };

  #swapTo(form: 'original' | 'guarded'): void {
    this.#isSwapping = true;
    for (const slot of SLOTS) {
      const found = slots[slot];
      const chosen = found && (this.#forms.get(found) ?? this.#wrap(found))[form];
      if (chosen !== found) slots[slot] = chosen;
    }
    this.#isSwapping = false;
  }

  /** Not `compose()`, which undici 5 lacks, and which in 7 translates every handler. */
  #wrap(original: Dispatcher): Record<'original' | 'guarded', Dispatcher> {
    const dispatch = guardDispatch(this.guard, (...args) => original.dispatch(...args));
    const get = (_: unknown, key: PropertyKey): unknown => {
      // These may reach private fields. `request()` and its like must reach this `dispatch`.
      if (key === 'close' || key === 'destroy')
        return (original[key] as Dispatch | undefined)?.bind(original);
      return key === 'dispatch' ? dispatch : original[key];
    };
    const forms = { original, guarded: new Proxy<Dispatcher>(original, { get }) };
    this.#forms.set(original, forms).set(forms.guarded, forms);
    return forms;
  }
}
