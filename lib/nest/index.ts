export { BrokenCircuitFilter } from './broken-circuit-filter';
export { CircuitBreakerModule } from './circuit-breaker-module';
export {
  CircuitHealthIndicator,
  type CircuitHealth,
  type CircuitHealthOptions,
  type ListedCircuit,
} from './circuit-health-indicator';
export type {
  CircuitBreakerModuleAsyncOptions,
  CircuitBreakerModuleOptions,
} from './module-options';
export { withCircuit } from './with-circuit';
