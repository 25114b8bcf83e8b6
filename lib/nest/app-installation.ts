import { Logger } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { methodsOf } from '../decorators/guard-class';
import { GUARDED, type Register } from '../decorators/guard-method';
import { ownProblems } from '../http/client-config';
import type { ClientOptions } from '../http/http-types';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { Installation } from '../node/installation';
import { CIRCUIT_RULES, providerProblems } from '../options/validate';
import { defaultRegistry } from '../registry/circuit-breaker-registry';
import { BOOLEAN, check, leftOut, OBJECT, problemsIn, rejectProblems } from '../support/rules';
import { sharedByBuilds } from '../support/shared-by-builds';
import { isObject } from '../support/values';

/** The apps that rely on `defaultRegistry`. Nest says nothing when a boot fails, so only started ones count. */
const running = sharedByBuilds('nest.apps', () => new Set<object>());

const NO_REGISTRY = leftOut(['registry'], 'of the module, which uses defaultRegistry');

/** The module's life in one app. Being global, it is among the first to start and the last to stop. */
export class AppInstallation extends Installation {
  readonly client: ResilientFetchClient;

  /** The options apply from here, not from a hook: a testing module is often used without `init()`. */
  constructor(
    options: ClientOptions & { filter?: boolean },
    private readonly modules: ModulesContainer,
  ) {
    super();
    check('options', options, OBJECT);
    const { filter, registry, circuit = {}, ...request } = options;
    rejectProblems([
      ...problemsIn({ filter, registry }, { filter: BOOLEAN, ...NO_REGISTRY }),
      ...problemsIn(circuit, CIRCUIT_RULES),
      ...providerProblems(circuit, defaultRegistry),
      ...ownProblems(request, 'on the client'),
    ]);
    // These two are about one circuit, so a registry cannot take them.
    const { name, stateProvider, ...shared } = circuit;
    const own = { registry: defaultRegistry, circuit: { name, stateProvider } };
    this.client = new ResilientFetchClient({ ...request, ...own });
    this.useRegistry(shared, new Logger('CircuitBreaker'));
  }

  /** Puts the circuit of each `@CircuitBroken()` method in the app into its registry, before any call. */
  onModuleInit(): void {
    for (const type of classesIn(this.modules)) {
      const owners: unknown[] = typeof type === 'function' ? [type, type.prototype] : [];
      for (const owner of owners) if (owner) registerMethods(owner);
    }
  }

  onApplicationBootstrap(): void {
    running.add(this);
  }

  /** Restores the earlier layer, and resets the circuits unless a running app still relies on them. */
  onApplicationShutdown(): void {
    running.delete(this);
    if (this.remove() && running.size === 0) defaultRegistry.reset();
  }
}

/** A request-scoped provider has a class and no instance yet; a factory's has an instance and no class. */
function classesIn(modules: ModulesContainer): Set<unknown> {
  const wrappers = [...modules.values()]
    .flatMap((it) => [it.providers, it.controllers, it.injectables, it.middlewares])
    .flatMap((it) => [...it.values()]);
  return new Set(wrappers.flatMap((it) => [it.metatype, classOf(it.instance)]));
}

/** Reads no property of the instance, which may be a proxy that works only inside a request. */
function classOf(instance: unknown): unknown {
  return isObject(instance) ? Reflect.getPrototypeOf(instance)?.constructor : instance;
}

function registerMethods(owner: object): void {
  for (const { method } of methodsOf(owner)) {
    (Reflect.getMetadata(GUARDED, method) as Register | undefined)?.(owner);
  }
}
