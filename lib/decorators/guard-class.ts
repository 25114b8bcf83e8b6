import { field } from '../support/values';
import type { Decoration } from './decorator-types';
import { GUARDED, guardMethod, passFor, tagOf, type Method } from './guard-method';

/** An open circuit must not keep an app from starting or from letting go of its connections. */
const LIFECYCLE_HOOKS: unknown[] = [
  'onModuleInit',
  'onApplicationBootstrap',
  'onModuleDestroy',
  'beforeApplicationShutdown',
  'onApplicationShutdown',
  // A WebSocket gateway's.
  'afterInit',
  'handleConnection',
  'handleDisconnect',
  Reflect.get(Symbol, 'asyncDispose'),
];

/** What a class's decorator has wrapped, so that a subclass's can put its own options in their place. */
const unguarded = new WeakMap<object, Method>();

/** A class, as its decorator is given it. */
export interface Class {
  readonly name: string;
  readonly prototype: object;
}

/** A method, and the object along the prototype chain that has it. */
interface FoundMethod {
  readonly key: string | symbol;
  readonly method: Method;
  readonly holder: object;
}

/** Guards the async methods of a class. Inherited ones are overridden, so that its base stays as it was. */
export function guardClass(type: Class, decoration: Decoration): void {
  let count = 0;
  for (const owner of [type.prototype, type]) {
    for (const found of methodsOf(owner)) {
      const { key, method, holder } = found;
      const hasOwnCircuit =
        Reflect.hasOwnMetadata(GUARDED, holder, key) ||
        (Reflect.hasMetadata(GUARDED, method) && !unguarded.has(method));
      if (LIFECYCLE_HOOKS.includes(key) || !(hasOwnCircuit || isAsync(found))) continue;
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
  if (count === 0) {
    throw new TypeError(
      `@CircuitBroken() found no async method to guard in class ${type.name}. ` +
        'Where a compiler or another decorator hides `async`, decorate each method.',
    );
  }
}

/** Under another decorator's wrapper, only what `emitDecoratorMetadata` has recorded still says. */
function isAsync({ key, method, holder }: FoundMethod): boolean {
  const returned: unknown = Reflect.getOwnMetadata('design:returntype', holder, key);
  return (
    unguarded.has(method) ||
    tagOf(method).startsWith('Async') ||
    field(returned, 'name') === 'Promise'
  );
}

/** Own and inherited methods, but not overridden ones. Read from descriptors, so that no getter runs. */
export function methodsOf(owner: object): FoundMethod[] {
  const seen = new Set<PropertyKey>(['constructor']);
  const methods: FoundMethod[] = [];
  for (let holder: object | null = owner; holder; holder = Reflect.getPrototypeOf(holder)) {
    for (const key of Reflect.ownKeys(holder)) {
      const method: unknown = Reflect.getOwnPropertyDescriptor(holder, key)?.value;
      if (typeof method === 'function' && !seen.has(key)) {
        methods.push({ key, method: method as Method, holder });
      }
      seen.add(key);
    }
  }
  return methods;
}
