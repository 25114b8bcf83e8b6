import type { FetchHook, FetchOptions } from 'ofetch';

type HookName = 'onResponse' | 'onRequestError' | 'onResponseError';

/**
 * Changes to the options that ofetch is working from. Each is undone before users' code can run, so
 * no hook, retry or `error.options` ever shows one.
 */
export class OptionPatches {
  readonly #undos: (() => void)[] = [];

  set<Key extends keyof FetchOptions>(
    options: FetchOptions,
    key: Key,
    value: FetchOptions[Key],
  ): void {
    const original = options[key];
    const wasNamed = key in options;
    options[key] = value;
    this.#undos.push(() => {
      if (wasNamed) options[key] = original;
      else Reflect.deleteProperty(options, key);
    });
  }

  /** Runs code after the user's hooks of one kind, and `before` them, when ofetch next calls them. */
  surround(options: FetchOptions, name: HookName, after: FetchHook, before?: () => void): void {
    const begin: FetchHook = () => {
      this.undo();
      before?.();
    };
    const own = (options[name] || []) as FetchHook | FetchHook[];
    this.set(options, name, Array.isArray(own) ? [begin, ...own, after] : [begin, own, after]);
  }

  undo(): void {
    while (this.#undos.length > 0) this.#undos.pop()?.();
  }
}
