import type { FetchContext, FetchHook, FetchOptions } from 'ofetch';

type HookName = 'onResponse' | 'onRequestError' | 'onResponseError';

/**
 * Runs code before and after the user's hooks of one kind, the next time that ofetch calls them.
 * `options` is put back first, so no hook, retry or `error.options` ever shows the addition.
 */
export function surroundHooks(
  options: FetchOptions,
  name: HookName,
  before: (() => void) | undefined,
  after: (context: FetchContext) => void,
): void {
  const own = options[name] as FetchHook | FetchHook[] | undefined;
  const wasNamed = name in options;
  const hooks = options as Partial<Record<HookName, typeof own>>;
  const begin = (): void => {
    if (wasNamed) hooks[name] = own;
    else Reflect.deleteProperty(hooks, name);
    before?.();
  };
  hooks[name] = [begin].concat((own || []) as () => void, after as () => void);
}
