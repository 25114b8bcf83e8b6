import { MetricReader } from '@opentelemetry/sdk-metrics';
import { ManualClock } from 'ofetch-breaker';

export const clock = new ManualClock();

export const reader = new (class extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}
})();
