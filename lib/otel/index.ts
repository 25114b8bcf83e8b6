export { CircuitMetrics, type CircuitMetricsOptions } from './circuit-metrics';
