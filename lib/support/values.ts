// Ways to read and call what users and their libraries have made, which may be anything.

/** What may be read from any thrown object. Errors from another realm fail `instanceof Error`. */
export type ErrorLike = Readonly<Partial<Record<PropertyKey, unknown>>>;

/** Whether a value has properties to read. */
export function isObject(value: unknown): value is ErrorLike {
  return typeof value === 'object' && value !== null;
}

/** Whether a value is an object of no class, from this realm or another. */
export function isPlainObject(value: unknown): value is ErrorLike {
  return isObject(value) && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value);
}

/** A property of a value that may have none. */
export function field(value: unknown, key: string): unknown {
  return (value as ErrorLike | null | undefined)?.[key];
}

/** A property's value, or `undefined` for a getter's, which is not run. */
export function ownValue(object: unknown, key: PropertyKey): unknown {
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

/** What `read` gives, or `undefined` if it throws. Any property of a user's value may. */
export function unlessThrown<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** What one of Node's modules exports, where the runtime has it. Not imported, so that browsers load this. */
export function fromNode(module: string, name: string): unknown {
  const { process } = globalThis as { process?: { getBuiltinModule?(id: string): unknown } };
  return field(process?.getBuiltinModule?.(`node:${module}`), name);
}
