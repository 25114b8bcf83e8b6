import type { ExecuteOptions, StreamOptions } from '../call/call-options';
import { guardedCall } from '../call/guarded-call';
import { guardedStream } from '../call/guarded-stream';
import { misuse } from '../classify/finding';
import { checkedName } from '../options/validate';
import type { CallTerms } from '../parts/trait-source';
import { attempt } from '../support/reject-later';
import { isObject, unlessThrown, type ErrorLike } from '../support/values';
import type { Decoration } from './decorator-types';
import { fallbackOf, MethodCall } from './method-call';
import { namerOf, type MethodSite } from './method-names';

export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** The metadata key of a guarded method's `Register`. */
export const GUARDED = 'ofetch-breaker:circuits';

/** Puts a method's circuit in its registry before any call on `self`, unless only a call can name it. */
export type Register = (self: object) => void;

type MethodOptions = ExecuteOptions<unknown> & CallTerms & Pick<StreamOptions, 'idleTimeout'>;

const ONLY_METHODS = '@CircuitBroken() decorates methods';
const OBSERVABLE =
  'returned an Observable, which @CircuitBroken() cannot guard. Pipe it through withCircuit() from ofetch-breaker/nest.';
const HIDDEN_GENERATOR =
  'returned an async iterator, but is not declared `async *`. Declare it so, compile for ES2018 or later, ' +
  'and put @CircuitBroken() below its other decorators.';

/** The function that takes a method's place. */
export function guardMethod(value: unknown, site: MethodSite, decoration: Decoration): Method {
  const [method, key] = [value as Method, String(site.key)];
  if (typeof value !== 'function') throw new TypeError(`${ONLY_METHODS}, and ${key} is not one`);
  const { registry, layer, timeout, idleTimeout, fallback } = decoration;
  const namesFor = namerOf(site, decoration);

  function begin(self: unknown, args: unknown[]): [MethodCall, MethodOptions] {
    const { name, sourceOf } = namesFor(self);
    // The circuits of a `name` function can be evicted; a method's own cannot.
    const isFixed = typeof name === 'string';
    const circuit = registry.obtain(isFixed ? name : checkedName(name.apply(self, args)), isFixed);
    const call = new MethodCall(circuit.gate);
    const [signal, source] = [call.outer?.context.signal, sourceOf(args)];
    const own = fallback && fallbackOf(fallback, self, args);
    return [call, { timeout, idleTimeout, signal, fallback: own, data: { args }, source }];
  }

  const check = (result: unknown): Error | undefined =>
    hasMethods(result, 'subscribe', 'pipe') ? misuse(`${key}() ${OBSERVABLE}`) : undefined;

  function execute(this: unknown, ...args: unknown[]): Promise<unknown> {
    return attempt(() => {
      const [call, options] = begin(this, args);
      const task = (): unknown => {
        const result = call.run(() => method.apply(this, args));
        // A query builder can be both awaited and iterated, and is then meant to be awaited.
        const isIterator = hasMethods(result, Symbol.asyncIterator, 'next');
        if (isIterator && !hasMethods(result, 'then')) throw misuse(`${key}() ${HIDDEN_GENERATOR}`);
        return result;
      };
      return guardedCall(call, layer, task, options, check);
    });
  }

  async function* stream(this: unknown, ...args: unknown[]): AsyncGenerator<unknown, void> {
    const [call, options] = begin(this, args);
    const source = (): AsyncIterable<unknown> => call.resuming(() => method.apply(this, args));
    return yield* guardedStream(call, layer, source, options as StreamOptions<unknown>);
  }

  const register: Register = (self) => {
    const { name } = namesFor(self);
    if (typeof name === 'string') registry.obtain(name, true).gate.setup.expect(layer);
  };
  const guarded = tagOf(method) === 'AsyncGeneratorFunction' ? stream : execute;
  passFor(guarded, method);
  Reflect.defineMetadata(GUARDED, register, guarded);
  return guarded;
}

/** What kind of function the runtime says that it is, such as `AsyncFunction`. */
export function tagOf(method: Method): string {
  return String(Reflect.get(method, Symbol.toStringTag));
}

/** Some results throw when they are asked for what they lack, as envalid's does. */
function hasMethods(value: unknown, ...keys: PropertyKey[]): boolean {
  const it = value as ErrorLike;
  const has = (key: PropertyKey): boolean => key in it && typeof it[key] === 'function';
  return isObject(value) && !!unlessThrown(() => keys.every(has));
}

/** Nest keeps routes, guards and cron jobs as metadata on the function: lose it, and a guard is skipped. */
export function passFor(replacement: Method, original: object): void {
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  Object.defineProperties(replacement, properties);
  const keys = (Reflect.getMetadataKeys(original) as unknown[]).filter((key) => key !== GUARDED);
  for (const it of keys) Reflect.defineMetadata(it, Reflect.getMetadata(it, original), replacement);
}
