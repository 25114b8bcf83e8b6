import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import type { SortedOptions } from './module-options';
import { registerMethods } from './register-methods';
import { beginTenancy, endTenancy, type Tenancy } from './tenancy';

/** The module's life in one app. Being global, it is among the first to start and the last to stop. */
export class Installation implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  readonly client: ResilientFetchClient;
  readonly #tenancy: Tenancy;
  readonly #modules: ModulesContainer;

  /** The options apply from here, not from a hook: a testing module is often used without `init()`. */
  constructor({ shared, client }: SortedOptions, modules: ModulesContainer) {
    this.#tenancy = beginTenancy(shared);
    this.client = new ResilientFetchClient(client);
    this.#modules = modules;
  }

  onModuleInit(): void {
    registerMethods(this.#modules);
  }

  onApplicationBootstrap(): void {
    this.#tenancy.started = true;
  }

  onApplicationShutdown(): void {
    endTenancy(this.#tenancy);
  }
}
