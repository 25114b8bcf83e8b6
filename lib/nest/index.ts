export * from './broken-circuit-filter';
export * from './circuit-breaker-module';
export * from './circuit-health-indicator';
export * from './with-circuit';
