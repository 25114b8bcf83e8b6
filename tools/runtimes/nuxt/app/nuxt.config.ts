// The example is a layer of this app. It names the module, and sets a threshold of 3.
export default defineNuxtConfig({
  extends: ['./example'],
  circuitBreaker: { circuit: { maxRetryAfter: 1000 } },
  runtimeConfig: { circuitBreaker: { circuit: { maxRetryAfter: 20_000 } }, redisPort: 0 },
  nitro: { prerender: { routes: ['/prerendered.json'] } },
  telemetry: false,
});
