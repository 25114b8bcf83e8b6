import type { ExecuteOptions } from '../call/call-options';
import { guardedCall } from '../call/guarded-call';
import { guardedStream, type StreamOptions } from '../call/guarded-stream';
import { markEnding } from '../classify/marked-ending';
import { isObject } from '../errors/find-cause';
import { FunctionCall } from '../parts/trait-source';
import { rejectLater } from '../support/reject-later';
import { runningCall } from './current-signal';
import type { CircuitBrokenOptions } from './decorator-types';
import { MethodCall } from './method-call';
import { METHOD_CIRCUITS, type MethodCircuits } from './method-circuits';

export type Method = (this: unknown, ...args: unknown[]) => unknown;

/** The options that are about one call, and not about its circuit. */
export type MethodOptions = Pick<CircuitBrokenOptions, 'timeout' | 'idleTimeout' | 'fallback'>;

/** The function that takes a method's place. */
export function guardMethod(
  method: Method,
  circuits: MethodCircuits,
  { timeout, idleTimeout, fallback }: MethodOptions,
): Method {
  const { caller, site } = circuits;
  const id = FunctionCall.newId();

  function begin(self: unknown, args: unknown[]): [MethodCall, ExecuteOptions<unknown>] {
    const names = circuits.namesFor(self);
    const call = new MethodCall(circuits.circuitFor(names, self, args), caller);
    const options = {
      timeout,
      idleTimeout,
      signal: call.outerSignal,
      // A refusal's fallback runs at once, and must not be given the signal of a method around the call.
      fallback:
        fallback &&
        ((error: unknown) => runningCall.run(undefined, () => fallback.call(self, error, ...args))),
      data: { args },
      source: new FunctionCall(id, names.label, args),
    };
    return [call, options];
  }

  const check = (result: unknown): Error | undefined =>
    hasMethods(result, 'subscribe', 'pipe') ? misuse(site.key, OBSERVABLE) : undefined;

  function execute(this: unknown, ...args: unknown[]): Promise<unknown> {
    try {
      const [call, options] = begin(this, args);
      const task = (): unknown => {
        const result = call.run(() => method.apply(this, args));
        // A query builder can be both awaited and iterated, and is then meant to be awaited.
        if (hasMethods(result, 'then') || !hasMethods(result, Symbol.asyncIterator, 'next'))
          return result;
        throw misuse(site.key, HIDDEN_GENERATOR);
      };
      return guardedCall(call, caller, task, options, check);
    } catch (error) {
      return rejectLater(error);
    }
  }

  async function* stream(this: unknown, ...args: unknown[]): AsyncGenerator<unknown, void> {
    const [call, options] = begin(this, args);
    const source = (): AsyncIterable<unknown> =>
      resumedIn(call, call.run(() => method.apply(this, args)) as AsyncGenerator);
    return yield* guardedStream(call, caller, source, options as StreamOptions<unknown>);
  }

  const guarded = tagOf(method) === 'AsyncGeneratorFunction' ? stream : execute;
  passFor(guarded, method);
  Reflect.defineMetadata(METHOD_CIRCUITS, circuits, guarded);
  return guarded;
}

const OBSERVABLE =
  'returned an Observable, which @CircuitBroken() cannot guard. ' +
  'Pipe it through withCircuit() from ofetch-breaker/nest.';
const HIDDEN_GENERATOR =
  'returned an async iterator, but is not declared `async *`. Declare it so, ' +
  'compile for ES2018 or later, and put @CircuitBroken() below its other decorators.';

/** What kind of function the runtime says that it is, such as `AsyncFunction`. */
export function tagOf(method: Method): string {
  return String(Reflect.get(method, Symbol.toStringTag));
}

/** A generator's code runs each time that it is resumed, and not when it is called. */
function resumedIn(call: MethodCall, generator: AsyncGenerator): AsyncIterable<unknown> {
  const resume = (move: 'next' | 'return' | 'throw') => (value: unknown) =>
    call.run(() => generator[move](value));
  const resumed = { next: resume('next'), return: resume('return'), throw: resume('throw') };
  return { [Symbol.asyncIterator]: () => resumed };
}

/** The mistake is the program's, so it opens no circuit and no fallback hides it. */
function misuse(key: string | symbol, mistake: string): Error {
  const error = new TypeError(`${String(key)}() ${mistake}`);
  markEnding(error, 'never-asked');
  return error;
}

/** Some results throw when they are asked for what they lack, as envalid's does. */
function hasMethods(value: unknown, ...keys: PropertyKey[]): boolean {
  try {
    return isObject(value) && keys.every((key) => key in value && typeof value[key] === 'function');
  } catch {
    return false;
  }
}

/** Nest keeps routes, guards and cron jobs as metadata on the function: lose it, and a guard is skipped. */
export function passFor(replacement: Method, original: object): void {
  const { prototype: _, ...properties } = Object.getOwnPropertyDescriptors(original);
  Object.defineProperties(replacement, properties);
  for (const key of Reflect.getMetadataKeys(original) as unknown[]) {
    if (key === METHOD_CIRCUITS) continue;
    Reflect.defineMetadata(key, Reflect.getMetadata(key, original), replacement);
  }
}
