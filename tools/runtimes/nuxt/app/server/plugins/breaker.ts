import { MeterProvider } from '@opentelemetry/sdk-metrics';
import { Redis } from 'ioredis';
import { defaultRegistry } from 'ofetch-breaker';
import { addCircuitOptions } from 'ofetch-breaker/nitro';
import { CircuitMetrics } from 'ofetch-breaker/otel';
import { RedisFleet } from 'ofetch-breaker/redis';

export default defineNitroPlugin((nitroApp) => {
  const meter = new MeterProvider({ readers: [reader] }).getMeter('app');
  new CircuitMetrics(defaultRegistry, { meter });

  const { redisPort } = useRuntimeConfig();
  if (!redisPort) return addCircuitOptions({ clock });

  const client = new Redis(redisPort, '127.0.0.1');
  const fleet = new RedisFleet(defaultRegistry, { client });
  void fleet.start();
  nitroApp.hooks.hook('close', async () => {
    await fleet.stop();
    await client.quit();
  });
});
