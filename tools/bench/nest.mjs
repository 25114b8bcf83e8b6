// Times the Nest and OpenTelemetry parts of the built package, and prints the medians.
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import { CircuitBreakerRegistry, OriginCircuit } from 'ofetch-breaker';
import { CircuitHealthIndicator, withCircuit } from 'ofetch-breaker/nest';
import { CircuitMetrics } from 'ofetch-breaker/otel';
import { of } from 'rxjs';

const ROUNDS = 31;
const SUBSCRIPTIONS = 100_000;
const CIRCUITS = 10_000;

async function medianMs(work) {
  const times = [];
  while (times.length < ROUNDS) {
    const began = performance.now();
    await work();
    times.push(performance.now() - began);
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

for (const [label, source] of [
  ['of(1)', of(1)],
  ['of(1) behind withCircuit', of(1).pipe(withCircuit(new OriginCircuit()))],
]) {
  const ms = await medianMs(() => {
    for (let i = 0; i < SUBSCRIPTIONS; i++) source.subscribe(() => {});
  });
  console.log(`${label}: ${Math.round((ms * 1e6) / SUBSCRIPTIONS)} ns a subscription`);
}

const registry = new CircuitBreakerRegistry();
for (let i = 0; i < CIRCUITS; i++) registry.circuit(`tenant ${i}`).acquire().succeed();
const reader = new (class extends MetricReader {})();
new CircuitMetrics(registry, { meter: new MeterProvider({ readers: [reader] }).getMeter('cost') });
const indicator = new CircuitHealthIndicator(registry);

for (const [label, work] of [
  ['a collection', () => reader.collect()],
  ['a health check', () => indicator.check('upstreams')],
]) {
  console.log(`${label} at ${CIRCUITS} circuits: ${(await medianMs(work)).toFixed(1)} ms`);
}
