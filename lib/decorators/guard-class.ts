import { field, ownValue } from '../support/values';
import type { Decoration } from './decorator-types';
import { GUARDED, guardMethod, passFor, tagOf, type Method } from './guard-method';

// An open circuit must not keep an app from starting or from letting go of its connections.
const STARTING = ['onModuleInit', 'onApplicationBootstrap'];
const STOPPING = ['onModuleDestroy', 'beforeApplicationShutdown', 'onApplicationShutdown'];
const OF_GATEWAY = ['afterInit', 'handleConnection', 'handleDisconnect'];
const HOOKS: unknown[] = [STARTING, STOPPING, OF_GATEWAY, field(Symbol, 'asyncDispose')].flat();

/** What a class's decorator has wrapped, so that a subclass's can put its own options in their place. */
const unguarded = new WeakMap<object, Method>();

/** A class, as its decorator is given it. */
export type Class = { readonly name: string; readonly prototype: object };

/** A method, and the object along the prototype chain that has it. */
type FoundMethod = { key: string | symbol; method: Method; holder: object };

/** Guards the async methods of a class. Inherited ones are overridden, so that its base stays as it was. */
export function guardClass(type: Class, decoration: Decoration): void {
  let count = 0;
  for (const owner of [type.prototype, type]) {
    for (const found of methodsOf(owner)) {
      const { key, method, holder } = found;
      const isGuarded = Reflect.hasMetadata(GUARDED, method) && !unguarded.has(method);
      const hasOwnCircuit = isGuarded || Reflect.hasOwnMetadata(GUARDED, holder, key);
      if (HOOKS.includes(key) || !(hasOwnCircuit || isAsync(found))) continue;
      count++;
      if (hasOwnCircuit) continue;

      const original = unguarded.get(method) ?? method;
      const site = { key, isStatic: owner === type, declaredOn: owner, isClassWide: true };
      const value = guardMethod(original, site, decoration);
      passFor(value, method);
      unguarded.set(value, original);
      Object.defineProperty(owner, key, { value, writable: true, configurable: true });
    }
  }
  const fault = `@CircuitBroken() found no async method to guard in class ${type.name}.`;
  const advice = 'Where a compiler or another decorator hides `async`, decorate each method.';
  if (count === 0) throw new TypeError(`${fault} ${advice}`);
}

/** Under another decorator's wrapper, only what `emitDecoratorMetadata` has recorded still says. */
function isAsync({ key, method, holder }: FoundMethod): boolean {
  const returned: unknown = Reflect.getOwnMetadata('design:returntype', holder, key);
  const isDeclared = tagOf(method).startsWith('Async') || field(returned, 'name') === 'Promise';
  return isDeclared || unguarded.has(method);
}

/** Own and inherited methods, but not overridden ones. Read from descriptors, so that no getter runs. */
export function methodsOf(owner: object): FoundMethod[] {
  const found = new Map<string | symbol, FoundMethod>();
  for (let holder: object | null = owner; holder; holder = Reflect.getPrototypeOf(holder)) {
    for (const key of Reflect.ownKeys(holder)) {
      if (!found.has(key)) found.set(key, { key, method: ownValue(holder, key) as Method, holder });
    }
  }
  found.delete('constructor');
  return [...found.values()].filter(({ method }) => typeof method === 'function');
}
