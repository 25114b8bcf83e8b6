import type { FactoryProvider, ModuleMetadata } from '@nestjs/common';
import { CircuitOptionsError } from '../errors/circuit-options-error';
import type { ClientOptions } from '../http/http-types';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { CIRCUIT_RULES, layerProblems } from '../options/validate';
import { defaultRegistry } from '../registry/default-registry';
import { ANYTHING, BOOLEAN, FUNCTION, leftOut, OBJECT, problemsIn } from '../support/rules';
import { problemsWith, rejectProblems, type Rule } from '../support/rules';

/** What `forRoot()` takes: a client's options but for `registry`, and `filter`. */
export interface CircuitBreakerModuleOptions extends Omit<ClientOptions, 'registry'> {
  /** Whether to install `BrokenCircuitFilter` for the whole app. Default: `true`. */
  filter?: boolean;
}

/** What `forRootAsync()` takes. */
export interface CircuitBreakerModuleAsyncOptions extends Pick<
  CircuitBreakerModuleOptions,
  'filter'
> {
  /** The modules that export what `inject` names. */
  imports?: ModuleMetadata['imports'];
  /** The providers to pass to `useFactory`. */
  inject?: FactoryProvider['inject'];
  /** Gives what `forRoot()` takes, or a promise of it. */
  useFactory: FactoryProvider<CircuitBreakerModuleOptions>['useFactory'];
}

const ARRAY: Rule = [Array.isArray, 'an array'];
const RULES = {
  filter: BOOLEAN,
  registry: leftOut('of the module, which uses defaultRegistry'),
};
const ASYNC_RULES = { imports: ARRAY, inject: ARRAY, useFactory: ANYTHING, filter: RULES.filter };

/** @throws CircuitOptionsError with every problem of `options`. */
export function checkAsyncOptions(options: CircuitBreakerModuleAsyncOptions): void {
  rejectProblems([
    ...problemsIn(options, ASYNC_RULES),
    ...problemsWith('useFactory', { ...options }.useFactory, FUNCTION),
  ]);
}

/** @throws CircuitOptionsError with every problem of `options`, having changed nothing. */
export function checkOptions(options: CircuitBreakerModuleOptions & ClientOptions): void {
  rejectProblems(problemsWith('options', options, OBJECT));
  const { filter, registry, circuit = {}, ...request } = options;
  rejectProblems([
    ...problemsIn({ filter, registry }, RULES),
    ...layerProblems(circuit, CIRCUIT_RULES, defaultRegistry),
    ...clientProblems(request),
  ]);
}

/** A client with a registry of its own leaves no trace, so one is made just to hear its complaints. */
function clientProblems(options: ClientOptions): string[] {
  try {
    new ResilientFetchClient(options);
    return [];
  } catch (error) {
    if (error instanceof CircuitOptionsError) return error.problems;
    throw error;
  }
}
