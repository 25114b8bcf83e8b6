import type { OnApplicationBootstrap, OnApplicationShutdown, OnModuleInit } from '@nestjs/common';
import type { ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import type { SortedOptions } from './module-options';
import { registerMethods } from './register-methods';
import { beginUse, endUse, type RegistryUse } from './registry-use';

/** The module's life in one app. Being global, it is among the first to start and the last to stop. */
export class Installation implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  readonly client: ResilientFetchClient;
  readonly #use: RegistryUse;
  readonly #modules: ModulesContainer;

  /** The options apply from here, not from a hook: a testing module is often used without `init()`. */
  constructor({ shared, client }: SortedOptions, modules: ModulesContainer) {
    this.#use = beginUse(shared);
    this.client = new ResilientFetchClient(client);
    this.#modules = modules;
  }

  onModuleInit(): void {
    registerMethods(this.#modules);
  }

  onApplicationBootstrap(): void {
    this.#use.started = true;
  }

  onApplicationShutdown(): void {
    endUse(this.#use);
  }
}
