import { isObject } from '../errors/find-cause';

/** Whether a value is an object of no class, from this realm or another. */
export function isPlainObject(value: unknown): value is Readonly<Record<string, unknown>> {
  if (!isObject(value)) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return !prototype || !Object.getPrototypeOf(prototype);
}

/** A property's value, or `undefined` for a getter's, which is not run. */
export function ownValue(object: unknown, key: string): unknown {
  return Object.getOwnPropertyDescriptor(object, key)?.value;
}

/** A list of names and values in turn, as pairs. */
export function inPairs<Item>(list: readonly Item[]): [Item, Item][] {
  return list.flatMap((name, at): [Item, Item][] => (at % 2 ? [] : [[name, list[at + 1]]]));
}
