import { checkedName } from '../registry/checked-name';
import { unlessThrown } from '../support/values';
import type { ClientOptions, HttpCircuitOptions } from './http-types';
import { headersOf, hrefOf, methodOf, type GivenBody, type Outgoing } from './request-parts';

/** Bounds `knownOrigins`, above a registry's default capacity. */
const MAX_KNOWN = 16_000;

/** Origins as `URL` wrote them. Each maps to itself, so that no slice keeps a whole URL alive. */
const knownOrigins = new Map<string, string>();

type Naming = Pick<HttpCircuitOptions & ClientOptions, 'name' | 'fetch'>;

/** The name of a request's circuit, or `undefined` if none guards it. Throws what `name` throws. */
export function circuitName(naming: Naming, sent: Outgoing, body: GivenBody): string | undefined {
  const { name, fetch } = naming;
  const href = hrefOf(sent.request);
  if (name === undefined) return httpOrigin(href);
  if (typeof name === 'string') {
    // Only a custom `fetch` can make something of a URL that does not resolve.
    return httpOrigin(href) || (fetch && !resolveUrl(href)) ? name : undefined;
  }
  const url = httpUrl(href);
  if (!url) return undefined;
  const given = headersOf(sent);
  const headers = given instanceof Headers ? given : new Headers(given);
  return checkedName(name(url, { method: methodOf(sent), headers, body }));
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

function httpUrl(href: string): URL | undefined {
  const url = resolveUrl(href);
  return url?.protocol === 'https:' || url?.protocol === 'http:' ? url : undefined;
}
