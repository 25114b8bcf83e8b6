import type { H3Event } from 'h3';
import { $fetch as libraryFetch, CircuitBroken } from 'ofetch-breaker';
import { upstream } from '../../../upstream';

class Inventory {
  @CircuitBroken({ name: (url: string) => new URL(url).origin })
  async stock(url: string) {
    return libraryFetch<unknown>(url, { circuit: false });
  }
}

const ways: Record<string, (url: string, event: H3Event) => Promise<unknown>> = {
  fetch: (url) => $fetch<unknown>(url),
  patient: (url) => $fetch<unknown>(url, { retry: 3, retryDelay: 86_400_000 }),
  spared: (url) => $fetch<unknown>(url, { fallback: () => 'spared' }),
  bypassed: (url, event) => event.$fetch<unknown>(url, { circuit: false }),
  created: (url) => $fetch.create({ baseURL: new URL(url).origin })<unknown>('/stock'),
  event: (url, event) => event.$fetch<unknown>(url),
  proxy: (url, event) => proxyRequest(event, url),
  global: (url) => fetch(url),
  library: (url) => libraryFetch<unknown>(url),
  method: (url) => new Inventory().stock(url),
  ownRoute: (_, event) => event.$fetch<unknown>('/api/call/fetch', { query: getQuery(event) }),
};

export default defineEventHandler((event): Promise<unknown> => {
  const call = ways[getRouterParam(event, 'way')!]!;
  return call(upstream(getQuery(event).port), event);
});
