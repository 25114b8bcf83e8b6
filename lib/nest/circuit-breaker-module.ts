import type { DynamicModule } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { BrokenCircuitFilter } from './broken-circuit-filter';
import { CircuitHealthIndicator } from './circuit-health-indicator';
import { Installation } from './installation';
import {
  checkAsyncOptions,
  sortOptions,
  type CircuitBreakerModuleAsyncOptions,
  type CircuitBreakerModuleOptions,
  type SortedOptions,
} from './module-options';

const OPTIONS = Symbol('CircuitBreakerModuleOptions');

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
    checkAsyncOptions(options);
    const { imports = [], inject = [], useFactory, filter = true } = options;
    return {
      module: CircuitBreakerModule,
      global: true,
      imports,
      providers: [
        {
          provide: OPTIONS,
          inject,
          useFactory: async (...injected: unknown[]) => {
            const sorted = sortOptions(await useFactory(...injected));
            return { ...sorted, filter: sorted.filter ?? filter };
          },
        },
        {
          provide: Installation,
          inject: [OPTIONS, ModulesContainer, ApplicationConfig, BrokenCircuitFilter],
          useFactory: install,
        },
        // Through the installation, so that whoever injects these finds the options in force.
        {
          provide: ResilientFetchClient,
          inject: [Installation],
          useFactory: ({ client }: Installation) => client,
        },
        {
          provide: CircuitBreakerRegistry,
          inject: [Installation],
          useFactory: ({ client }: Installation) => client.registry,
        },
        BrokenCircuitFilter,
        CircuitHealthIndicator,
      ],
      exports: [
        ResilientFetchClient,
        CircuitBreakerRegistry,
        BrokenCircuitFilter,
        CircuitHealthIndicator,
      ],
    };
  }
}

function install(
  options: SortedOptions,
  modules: ModulesContainer,
  app: ApplicationConfig,
  filter: BrokenCircuitFilter,
): Installation {
  // Nest asks the latest global filter first, and adds every APP_FILTER once the providers are made.
  // One added now is asked last, so the app's own win. As an APP_FILTER it would beat the root module's.
  if (options.filter) app.addGlobalFilter(filter);
  return new Installation(options, modules);
}
