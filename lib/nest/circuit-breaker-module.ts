import type { DynamicModule } from '@nestjs/common';
import { ApplicationConfig, ModulesContainer } from '@nestjs/core';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { CircuitBreakerRegistry } from '../registry/circuit-breaker-registry';
import { BrokenCircuitFilter } from './broken-circuit-filter';
import { CircuitHealthIndicator } from './circuit-health-indicator';
import { Installation } from './installation';
import { checkAsyncOptions, checkOptions } from './module-options';
import type { CircuitBreakerModuleAsyncOptions } from './module-options';
import type { CircuitBreakerModuleOptions } from './module-options';

type Injected = [ModulesContainer, ApplicationConfig, BrokenCircuitFilter, ...unknown[]];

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
          provide: Installation,
          inject: [ModulesContainer, ApplicationConfig, BrokenCircuitFilter, ...inject],
          useFactory: async (...[modules, app, ourFilter, ...injected]: Injected) => {
            const options = await useFactory(...injected);
            checkOptions(options);
            // Nest asks the latest global filter first, and adds every APP_FILTER once the providers are made.
            // One added now is asked last, so the app's own win. As an APP_FILTER it would beat the root module's.
            if (options.filter ?? filter) app.addGlobalFilter(ourFilter);
            return new Installation(options, modules);
          },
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
