import type { TraitSource } from '../parts/trait-source';
import type { Traits } from '../parts/traits';
import { field, ownValue } from '../support/values';
import { headersOf, hrefOf, inPairs, methodOf, type Outgoing } from './request-parts';

/** Bound what is read of a request: characters of its URL and of each end of its body, and pieces of each. */
const MAX_URL = 2048;
const MAX_BODY = 1024;
const MAX_PIECES = 16;
const MAX_HEADERS = 32;
const CREDENTIALS = ['authorization', 'cookie'];
/** Such a header is the same for all calls of one second, and says nothing of any. */
const CLOCK_HEADER = /(?:date|time|timestamp)$/;
/** A JSON string, which may be cut short; a bracket; or another scalar. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[[\]{}]|[^\s,:[\]{}"]+/g;
/** A field with a short scalar, and nothing after it but more of those and the end of the object. */
const LAST_FIELD = /,"(\w+)":("[^"\\]*"|[\w.+-]+)(?=(?:,"\w+":(?:"[^"\\]*"|[\w.+-]+))*}$)/g;

/** Reads an HTTP call, whose `context.data` is `{ request, options }`. */
export const requestTraits: TraitSource = {
  route(start, { data }) {
    const href = hrefOf((data as Outgoing).request);
    const end = Math.min(href.length, MAX_URL);
    let route = start.next(methodOf(data as Outgoing));
    for (let at = pathStart(href), pieces = 0; at < end && pieces < MAX_PIECES; pieces++) {
      const from = ++at;
      while (at < end && href[at] !== '/' && href[at] !== '?' && href[at] !== '#') at++;
      route = route.next(href, from, at);
      if (href[at] !== '/') break;
    }
    return route;
  },

  read(traits, { data }) {
    const { request, options } = data as Outgoing;
    const href = hrefOf(request).slice(0, MAX_URL);
    const [, address = '', query = ''] = /^([^?#]*)\??([^#]*)/.exec(href) ?? [];
    const start = pathStart(address);
    const segments = address.slice(start + 1).split('/', MAX_PIECES);
    traits.add('method', '', methodOf(data as Outgoing));
    traits.add('host', '', address.slice(0, start));
    for (const [place, name] of segments.entries()) traits.add('path', place, name);
    readPairs(traits, 'query', query);
    readBody(traits, options?.body);
    readHeaders(traits, headersOf(data as Outgoing) ?? []);
  },
};

/** Where the slash after the host is. Only hashes come of this, so an odd URL does no harm. */
function pathStart(href: string): number {
  const start = href[0] === '/' ? 0 : href.indexOf('/', 'https://'.length);
  return start < 0 ? href.length : start;
}

function readPairs(traits: Traits, kind: string, text: string): void {
  for (const pair of text ? text.split('&', MAX_PIECES) : []) {
    const equals = pair.indexOf('=');
    traits.add(kind, pair.slice(0, Math.max(0, equals)), pair.slice(equals + 1));
  }
}

function readBody(traits: Traits, body: unknown): void {
  if (typeof body !== 'string') traits.addFields('body', body);
  else if (body[0] === '{') readJson(traits, body);
  else readPairs(traits, 'body', body.slice(0, MAX_BODY));
}

/** The top-level scalars, as far as the two ends of the text show them. */
function readJson(traits: Traits, body: string): void {
  let [depth, fields] = [0, 0];
  let key: string | undefined;
  for (const token of body.slice(0, MAX_BODY).match(TOKEN) ?? []) {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    else if (depth === 1 && key === undefined) {
      key = token.slice(1, -1);
      continue;
    } else if (depth === 1 && fields++ < MAX_PIECES) traits.add('body', key ?? '', token);
    key = undefined;
    if (depth === 0) return;
  }
  for (const [, name, value] of body.slice(-MAX_BODY / 4).matchAll(LAST_FIELD)) {
    traits.add('body', name, value);
  }
}

function readHeaders(traits: Traits, headers: HeadersInit): void {
  let count = 0;
  for (const [key, value] of pairsOf(headers)) {
    const name = key.toLowerCase();
    if (CREDENTIALS.includes(name)) traits.addCredential('header', name, value);
    else if (!CLOCK_HEADER.test(name) && count++ < MAX_HEADERS) traits.add('header', name, value);
  }
}

/** undici and `node:http` also take names and values in turn, in one array. */
function pairsOf(headers: HeadersInit | string[]): Iterable<readonly [string, unknown]> {
  if (typeof field(headers, '0') === 'string') return inPairs(headers as string[]);
  if (Symbol.iterator in headers) return headers as Headers;
  return Object.keys(headers).map((key) => [key, ownValue(headers, key)]);
}
