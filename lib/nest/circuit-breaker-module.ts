import type { DynamicModule, FactoryProvider, ModuleMetadata, Provider } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import type { ClientOptions } from '../http/http-types';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { CircuitBreakerRegistry, defaultRegistry } from '../registry/circuit-breaker-registry';
import { ANYTHING, BOOLEAN, checkOptions, FUNCTION, problemsWith } from '../support/rules';
import type { Rule } from '../support/rules';
import { AppInstallation } from './app-installation';
import { BrokenCircuitFilter } from './broken-circuit-filter';
import { CircuitHealthIndicator } from './circuit-health-indicator';

/** What `forRoot()` takes: a client's options but for `registry`, and `filter`. */
export interface CircuitBreakerModuleOptions extends Omit<ClientOptions, 'registry'> {
  /** Whether to install `BrokenCircuitFilter` for the whole app. Default: `true`. */
  filter?: boolean;
}

/** What `forRootAsync()` takes. */
export interface CircuitBreakerModuleAsyncOptions {
  /** The modules that export what `inject` names. */
  imports?: ModuleMetadata['imports'];
  /** The providers to pass to `useFactory`. */
  inject?: FactoryProvider['inject'];
  /** Gives what `forRoot()` takes, or a promise of it. */
  useFactory: FactoryProvider<CircuitBreakerModuleOptions>['useFactory'];
  /** As in `forRoot()`, unless `useFactory` gives one. */
  filter?: boolean;
}

type Injected = [ModulesContainer, ApplicationConfig, BrokenCircuitFilter, ...unknown[]];

const ARRAY: Rule = [Array.isArray, 'an array'];
const RULES = { imports: ARRAY, inject: ARRAY, useFactory: ANYTHING, filter: BOOLEAN };

/**
 * A global module that provides a `ResilientFetchClient`, `defaultRegistry` as the
 * `CircuitBreakerRegistry`, and a `CircuitHealthIndicator`. Import it once, in the root module.
 */
// eslint-disable-next-line @typescript-eslint/no-extraneous-class -- Nest knows a module by its class.
export class CircuitBreakerModule {
  /** `options.circuit` applies to the client and to every `@CircuitBroken()` method, until shutdown. */
  static forRoot(options: CircuitBreakerModuleOptions = {}): DynamicModule {
    return CircuitBreakerModule.forRootAsync({ useFactory: () => options });
  }

  /** As `forRoot()`, with options that come from other providers, such as `ConfigService`. */
  static forRootAsync(options: CircuitBreakerModuleAsyncOptions): DynamicModule {
    const { imports = [], inject = [], useFactory, filter = true } = { ...options };
    checkOptions(options, RULES, problemsWith('useFactory', useFactory, FUNCTION));
    const installation: Provider = {
      provide: AppInstallation,
      inject: [ModulesContainer, ApplicationConfig, BrokenCircuitFilter, ...inject],
      useFactory: async (...[modules, app, ourFilter, ...injected]: Injected) => {
        const options = await useFactory(...injected);
        const installed = new AppInstallation(options, modules);
        // Nest asks the latest global filter first, and adds every APP_FILTER once the providers are made.
        // One added now is asked last, so the app's own win. As an APP_FILTER it would beat the root module's.
        if (options.filter ?? filter) app.addGlobalFilter(ourFilter);
        return installed;
      },
    };
    // Through the installation, so that whoever injects these finds the options in force.
    const from = { inject: [AppInstallation] };
    const exports = [
      { provide: ResilientFetchClient, ...from, useFactory: (it: AppInstallation) => it.client },
      { provide: CircuitBreakerRegistry, ...from, useFactory: () => defaultRegistry },
      BrokenCircuitFilter,
      CircuitHealthIndicator,
    ];
    const providers = [installation, ...exports];
    return { module: CircuitBreakerModule, global: true, imports, providers, exports };
  }
}
