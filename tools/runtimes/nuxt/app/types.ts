// Only the type checker reads this file.
import type { NitroAppPlugin, NitroConfig } from 'nitropack/types';
import type { NuxtConfig } from 'nuxt/schema';
import nitroModule, { protectServer } from 'ofetch-breaker/nitro';

export const configs: NuxtConfig[] = [
  { circuitBreaker: { enabled: true, circuit: { threshold: 'auto', observeOnly: true } } },
  // @ts-expect-error A threshold is no such text.
  { circuitBreaker: { circuit: { threshold: 'three' } } },
  // @ts-expect-error Runtime config cannot carry a function.
  { circuitBreaker: { circuit: { shouldHandle: () => true } } },
];

export const nitro: NitroConfig = { modules: [nitroModule] };
export const byHand: NitroAppPlugin = (nitroApp) => protectServer(nitroApp, useRuntimeConfig());

export async function routes() {
  const count: number = (await $fetch('/api/stock')).inStock;
  // @ts-expect-error The route gives a number.
  const text: string = (await $fetch('/api/stock')).inStock;
  await $fetch('/api/stock', { circuit: { threshold: 2 }, fallback: () => ({ inStock: 0 }) });
  // @ts-expect-error A threshold is no such text.
  await $fetch('/api/stock', { circuit: { threshold: 'three' } });
  return [count, text];
}
