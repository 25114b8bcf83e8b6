import { Logger } from '@nestjs/common';
import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import type { SharedCircuitOptions } from '../registry/circuit-breaker-registry';
import { defaultRegistry as registry } from '../registry/default-registry';
import { OutageLog } from '../registry/outage-log';
import { sharedByBuilds } from '../support/shared-by-builds';
import type { CircuitBreakerModuleOptions } from './module-options';
import { registerMethods } from './register-methods';

/** The apps that use `defaultRegistry`, oldest first. They can overlap, and the latest one's layer is in force. */
const apps = sharedByBuilds('nest.apps', (): Installation[] => []);

/** The module's life in one app. Being global, it is among the first to start and the last to stop. */
export class Installation implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  readonly client: ResilientFetchClient;
  /** Nest says nothing when a boot fails, so an app that has not started may never shut down. */
  hasStarted = false;
  readonly #modules: ModulesContainer;
  readonly #stopLogging = registry.observe(new OutageLog(new Logger('CircuitBreaker')));
  /** The layer that this app's replaced. */
  #earlier = registry.host.settings.named;

  /** The options apply from here, not from a hook: a testing module is often used without `init()`. */
  constructor(options: CircuitBreakerModuleOptions, modules: ModulesContainer) {
    const { filter, circuit = {}, ...request } = options;
    // These two are about one circuit, so a registry cannot take them.
    const { name, stateProvider, ...shared } = circuit;
    apps.push(this);
    registry.configure(shared);
    const own = { name, stateProvider };
    this.client = new ResilientFetchClient({ ...request, registry, circuit: own });
    this.#modules = modules;
  }

  onModuleInit(): void {
    registerMethods(this.#modules);
  }

  onApplicationBootstrap(): void {
    this.hasStarted = true;
  }

  /** Restores the earlier layer, and resets the circuits unless a running app still relies on them. */
  onApplicationShutdown(): void {
    const place = apps.indexOf(this);
    if (place < 0) return;
    apps.splice(place, 1);
    this.#stopLogging();
    if (place < apps.length) apps[place].inherit(this.#earlier);
    else registry.configure(this.#earlier);
    if (!apps.some((app) => app.hasStarted)) registry.reset();
  }

  /** The app before this one has gone, and left the layer that it would have restored. */
  inherit(layer: SharedCircuitOptions): void {
    this.#earlier = layer;
  }
}
