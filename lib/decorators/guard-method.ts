import type { ExecuteOptions } from '../call/call-options';
import type { Gate } from '../call/gate';
import { guardedCall } from '../call/guarded-call';
import { guardedStream, type StreamOptions } from '../call/guarded-stream';
import { markEnding } from '../classify/marked-ending';
import type { CircuitContext } from '../classify/outcome';
import { isObject } from '../errors/find-cause';
import { rejectLater } from '../support/reject-later';
import { kindOf, sourcesOf } from './class-source';
import { runningCall } from './current-signal';
import type { CircuitBrokenOptions } from './decorator-types';
import { METHOD_CIRCUITS, type MethodCircuits } from './method-circuits';
import { SharedCall } from './shared-call';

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
  /** Found at the first call, because a standard decorator is not shown the class. */
  let isGenerator: boolean | undefined;

  const optionsFor = (gate: Gate, self: unknown, args: unknown[]): ExecuteOptions<unknown> => ({
    timeout,
    signal: gate instanceof SharedCall ? gate.outerSignal : undefined,
    fallback: fallback && fallbackFor(fallback, self, args),
    data: { args },
  });

  const check = (result: unknown): Error | undefined =>
    isObservable(result) ? misuse(site.key, OBSERVABLE) : undefined;

  function call(self: unknown, args: unknown[]): Promise<unknown> {
    try {
      const gate = circuits.gateFor(self, args);
      const task = (context: CircuitContext): unknown => {
        const result = within(gate, context, () => method.apply(self, args));
        if (isAsyncIterator(result)) throw misuse(site.key, HIDDEN_GENERATOR);
        return result;
      };
      return guardedCall(gate, caller, task, optionsFor(gate, self, args), check);
    } catch (error) {
      return rejectLater(error);
    }
  }

  async function* stream(self: unknown, args: unknown[]): AsyncGenerator<unknown, void> {
    const gate = circuits.gateFor(self, args);
    const source = (context: CircuitContext): AsyncIterable<unknown> =>
      resumedWithin(gate, context, () => method.apply(self, args) as AsyncIterable<unknown>);
    const options = { ...optionsFor(gate, self, args), idleTimeout } as StreamOptions<unknown>;
    return yield* guardedStream(gate, caller, source, options);
  }

  const guarded: Method = function (...args) {
    isGenerator ??= kindOf(method, site, sourcesOf(circuits.classOf(this))) === 'generator';
    return isGenerator ? stream(this, args) : call(this, args);
  };
  passFor(guarded, method);
  Reflect.defineMetadata(METHOD_CIRCUITS, circuits, guarded);
  return guarded;
}

const OBSERVABLE =
  'returned an Observable, which @CircuitBroken() cannot guard. ' +
  'Pipe it through withCircuit() from ofetch-breaker/nest.';
const HIDDEN_GENERATOR =
  'returned an async iterator, but is not declared `async *`. ' +
  'Declare it so, and put @CircuitBroken() below its other decorators.';

/** Runs a method's own code, which may ask for its signal or call other guarded methods. */
function within<Result>(gate: Gate, context: CircuitContext, fn: () => Result): Result {
  return gate instanceof SharedCall ? gate.enclose(context, fn) : runningCall.run(context, fn);
}

/** A refusal's fallback runs at once, and must not be given the signal of a method around the call. */
function fallbackFor(
  fallback: NonNullable<MethodOptions['fallback']>,
  self: unknown,
  args: unknown[],
): (error: unknown) => unknown {
  return (error) => runningCall.run(undefined, () => fallback.call(self, error, ...args));
}

/** A generator's code runs each time that it is resumed, and not when it is called. */
function resumedWithin(
  gate: Gate,
  context: CircuitContext,
  start: () => AsyncIterable<unknown>,
): AsyncIterable<unknown> {
  const iterator = within(gate, context, start)[Symbol.asyncIterator]();
  const resume = (move: 'next' | 'return' | 'throw'): unknown =>
    iterator[move] && ((value: unknown) => within(gate, context, () => iterator[move]?.(value)));
  const resumed = { next: resume('next'), return: resume('return'), throw: resume('throw') };
  return { [Symbol.asyncIterator]: () => resumed as AsyncIterator<unknown> };
}

/** The mistake is the program's, so it opens no circuit and no fallback hides it. */
function misuse(key: string | symbol, mistake: string): Error {
  const error = new TypeError(`${String(key)}() ${mistake}`);
  markEnding(error, 'never-asked');
  return error;
}

function isObservable(value: unknown): boolean {
  return (
    isObject(value) && typeof value.subscribe === 'function' && typeof value.pipe === 'function'
  );
}

/** A query builder can be both awaited and iterated, and is then meant to be awaited. */
function isAsyncIterator(value: unknown): boolean {
  return isObject(value) && !value.then && !!value.next && Symbol.asyncIterator in value;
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
