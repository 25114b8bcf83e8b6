/** Bounds `knownOrigins`, above a registry's default capacity. */
const MAX_KNOWN = 16_000;

/** Origins as `URL` wrote them. Each maps to itself, so that no slice keeps a whole URL alive. */
const knownOrigins = new Map<string, string>();

/** The URL that `fetch` would ask for, or `undefined` if it would find none. */
export function resolveUrl(href: string): URL | undefined {
  const { document, location } = globalThis as Partial<Pick<Window, 'document' | 'location'>>;
  try {
    return new URL(href, document?.baseURI ?? location?.href);
  } catch {
    return undefined;
  }
}

export function isHttp({ protocol }: URL): boolean {
  return protocol === 'https:' || protocol === 'http:';
}

/**
 * Only `URL` gets an origin right, but it is slow, so its answers are kept. Text that is such an
 * answer, followed by a slash or by nothing, has that origin.
 */
export function knownOrigin(href: string): string | undefined {
  const pathStart = href.indexOf('/', 'https://'.length);
  return knownOrigins.get(pathStart < 0 ? href : href.slice(0, pathStart));
}

/** The origin of an http or https URL. */
export function httpOrigin(href: string): string | undefined {
  const known = knownOrigin(href);
  if (known !== undefined) return known;

  const url = resolveUrl(href);
  if (!url || !isHttp(url)) return undefined;
  const { origin } = url;
  if (knownOrigins.size >= MAX_KNOWN) knownOrigins.clear();
  knownOrigins.set(origin, origin);
  return origin;
}
