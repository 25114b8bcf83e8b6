import type { FetchOptions } from 'ofetch';
import { isObject } from '../support/values';

/** Anything that `fetch` takes as its first argument. */
export type Target = string | URL | Request;

/** The second argument of `fetch`, from ofetch or from a caller of `native`. */
export type Init = FetchOptions | undefined;

/** The `Request` that a target is, if it is one. It may come from another realm or a polyfill. */
export function asRequest(target: unknown): Request | undefined {
  return isObject(target) && 'url' in target ? (target as unknown as Request) : undefined;
}

export function hrefOf(target: unknown): string {
  return asRequest(target)?.url ?? String(target);
}

export function methodOf(target: Target, init: Init): string {
  return (init?.method ?? asRequest(target)?.method ?? 'GET').toUpperCase();
}

/** @throws TypeError if a header is malformed. */
export function headersOf(target: Target, init: Init): Headers {
  const given = init?.headers ?? asRequest(target)?.headers;
  return given instanceof Headers ? given : new Headers(given);
}

/** As in `fetch`, `null` switches a `Request`'s own signal off. What is no signal is for `fetch` to reject. */
export function signalOf(target: Target, init: Init): AbortSignal | undefined {
  const signal = init?.signal === undefined ? asRequest(target)?.signal : init.signal;
  return isObject(signal) && 'aborted' in signal ? signal : undefined;
}

/** A copy of `init` with some changes. It may be a `Request`, whose fields are all inherited. */
export function amend(init: Init, changes: FetchOptions): RequestInit {
  const copy: Record<string, unknown> = {};
  for (const key in init) copy[key] = init[key as keyof FetchOptions];
  return Object.assign(copy, changes as RequestInit);
}

/** A list of names and values in turn, as pairs. */
export function inPairs(list: readonly string[]): [string, string][] {
  return list.flatMap((name, at): [string, string][] => (at % 2 ? [] : [[name, list[at + 1]]]));
}
