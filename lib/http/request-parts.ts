import type { FetchOptions } from 'ofetch';
import { isObject, unlessThrown } from '../support/values';

/** Anything that `fetch` takes as its first argument. */
export type Target = string | URL | Request;

/** The second argument of `fetch`, from ofetch or from a caller of `native`. */
export type Init = FetchOptions | undefined;

export type GivenBody = FetchOptions['body'];

/** The two together, as a circuit's `context.data` and ofetch's hooks have them. */
export type Outgoing = { readonly request: Target; readonly options: Init };

/** Bounds `knownOrigins`, above a registry's default capacity. */
const MAX_KNOWN = 16_000;

/** Origins as `URL` wrote them. Each maps to itself, so that no slice keeps a whole URL alive. */
const knownOrigins = new Map<string, string>();

/** The `Request` that a target is, if it is one. It may come from another realm or a polyfill. */
export function asRequest(target: unknown): Request | undefined {
  return isObject(target) && 'url' in target ? (target as unknown as Request) : undefined;
}

export function hrefOf(target: unknown): string {
  return asRequest(target)?.url ?? String(target);
}

export function methodOf({ request, options }: Outgoing): string {
  return (options?.method ?? asRequest(request)?.method ?? 'GET').toUpperCase();
}

export function headersOf({ request, options }: Outgoing): HeadersInit | undefined {
  return options?.headers ?? asRequest(request)?.headers;
}

/** As in `fetch`, `null` switches a `Request`'s own signal off. What is no signal is for `fetch` to reject. */
export function signalOf({ request, options }: Outgoing): AbortSignal | undefined {
  const signal = options?.signal === undefined ? asRequest(request)?.signal : options.signal;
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

/**
 * The origin of an http or https URL. Only `URL` gets that right, but it is slow, so its answers are
 * kept. Text that is such an answer, followed by a slash or by nothing, has that origin.
 */
export function httpOrigin(href: string): string | undefined {
  const pathStart = href.indexOf('/', 'https://'.length);
  const known = knownOrigins.get(pathStart < 0 ? href : href.slice(0, pathStart));
  if (known) return known;

  const origin = httpUrl(href)?.origin;
  if (knownOrigins.size >= MAX_KNOWN) knownOrigins.clear();
  if (origin) knownOrigins.set(origin, origin);
  return origin;
}

/** The URL that `fetch` would ask for, or `undefined` if it would find none. */
export function resolveUrl(href: string): URL | undefined {
  const { document, location } = globalThis as Partial<Pick<Window, 'document' | 'location'>>;
  const base = document?.baseURI ?? location?.href;
  // A server's call of its own route would cost an exception.
  if (!base && href[0] === '/') return undefined;
  return unlessThrown(() => new URL(href, base));
}

export function httpUrl(href: string): URL | undefined {
  const url = resolveUrl(href);
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : undefined;
}
