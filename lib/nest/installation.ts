import { Logger } from '@nestjs/common';
import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { OutageLog } from '../node/outage-log';
import { defaultRegistry as registry } from '../registry/default-registry';
import { sharedByBuilds } from '../support/shared-by-builds';
import type { CircuitBreakerModuleOptions } from './module-options';
import { registerMethods } from './register-methods';

/** The apps that rely on `defaultRegistry`. Nest says nothing when a boot fails, so only started ones count. */
const running = sharedByBuilds('nest.apps', () => new Set<object>());

/** The module's life in one app. Being global, it is among the first to start and the last to stop. */
export class Installation implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  readonly client: ResilientFetchClient;
  readonly #modules: ModulesContainer;
  readonly #undo: (() => void)[];

  /** The options apply from here, not from a hook: a testing module is often used without `init()`. */
  constructor(options: CircuitBreakerModuleOptions, modules: ModulesContainer) {
    const { filter, circuit = {}, ...request } = options;
    // These two are about one circuit, so a registry cannot take them.
    const { name, stateProvider, ...shared } = circuit;
    const log = new OutageLog(new Logger('CircuitBreaker'));
    this.#undo = [registry.host.events.observe(log), registry.host.takeOver(shared)];
    const own = { name, stateProvider };
    this.client = new ResilientFetchClient({ ...request, registry, circuit: own });
    this.#modules = modules;
  }

  onModuleInit(): void {
    registerMethods(this.#modules);
  }

  onApplicationBootstrap(): void {
    running.add(this);
  }

  /** Restores the earlier layer, and resets the circuits unless a running app still relies on them. */
  onApplicationShutdown(): void {
    if (this.#undo.length === 0) return;
    for (const undo of this.#undo.splice(0)) undo();
    running.delete(this);
    if (running.size === 0) registry.reset();
  }
}
