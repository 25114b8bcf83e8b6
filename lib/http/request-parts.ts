import type { FetchOptions } from 'ofetch';

/** Anything that `fetch` takes as its first argument. */
export type Target = string | URL | Request;

/** The second argument of `fetch`, from ofetch or from a caller of `native`. */
export type Init = FetchOptions | undefined;

/** The `Request` that a target is, if it is one. It may come from another realm or a polyfill. */
export function asRequest(target: Target): Request | undefined {
  return typeof target === 'object' && 'url' in target ? target : undefined;
}

export function hrefOf(target: Target): string {
  return asRequest(target)?.url ?? (target as string | URL).toString();
}

export function methodOf(target: Target, init: Init): string {
  return (init?.method ?? asRequest(target)?.method ?? 'GET').toUpperCase();
}

/** As in `fetch`, a signal of `null` switches a `Request`'s own off. */
export function signalOf(target: Target, init: Init): AbortSignal | undefined {
  return init?.signal === undefined ? asRequest(target)?.signal : (init.signal ?? undefined);
}
