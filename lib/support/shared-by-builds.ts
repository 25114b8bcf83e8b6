/** The version in package.json. A spec holds the two together. */
export const VERSION = '3.0.0';

/** One value for the ESM and CommonJS builds, kept on the global object. Another version has other insides. */
export function sharedByBuilds<Value>(name: string, make: () => Value): Value {
  const key = Symbol.for(`ofetch-breaker.${name}@${VERSION}`);
  return ((globalThis as Record<symbol, Value | undefined>)[key] ??= make());
}
