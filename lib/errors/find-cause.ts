/** What may be read from any thrown object. Errors from another realm fail `instanceof Error`. */
export type ErrorLike = Readonly<Partial<Record<PropertyKey, unknown>>>;

/** Ends the search in a chain that loops. */
const MAX_DEPTH = 32;

/** Whether a value has properties to read. */
export function isObject(value: unknown): value is ErrorLike {
  return typeof value === 'object' && value !== null;
}

/** The first link of an error's `cause` chain that matches, starting with the error itself. */
export function findCause(
  error: unknown,
  matches: (link: ErrorLike) => boolean,
): ErrorLike | undefined {
  try {
    for (let link = error, depth = 0; isObject(link) && depth < MAX_DEPTH; depth++) {
      if (matches(link)) return link;
      link = link.cause;
    }
  } catch {
    // A getter that throws ends the chain. The caller must still get the error it belongs to.
  }
  return undefined;
}
