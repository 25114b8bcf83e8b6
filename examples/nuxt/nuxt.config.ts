export default defineNuxtConfig({
  modules: ['ofetch-breaker/nuxt'],
  circuitBreaker: { circuit: { threshold: 3 } },

  runtimeConfig: { inventoryUrl: 'http://127.0.0.1:4000' },
  compatibilityDate: '2025-07-15',
  devtools: { enabled: false },
  telemetry: false,
});
