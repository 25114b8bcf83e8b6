import { check, CIRCUIT_NAME } from '../support/rules';
import { unlessThrown } from '../support/values';

/** By default what a `name` function returned: a missing tenant must not become one circuit for all such calls. */
export function checkedName(name: unknown, label = 'the result of name()'): string {
  if (!CIRCUIT_NAME[0](name)) check(label, name, CIRCUIT_NAME);
  return name as string;
}

const ORIGIN = /^https?:\/\/[^/\\?#@\s]+\/?$/i;

/** A name that is an origin, as a client writes that: with no slash, capital or default port. Any other name stays as it is. */
export function canonicalName(name: string): string {
  return (ORIGIN.test(name) && unlessThrown(() => new URL(name).origin)) || name;
}
