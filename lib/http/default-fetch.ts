import type { CreateFetchOptions } from 'ofetch';
import { defaultRegistry } from '../registry/circuit-breaker-registry';
import type { ResilientFetch, Transport } from './http-types';
import { ResilientFetchClient } from './resilient-fetch-client';

const client = new ResilientFetchClient({ registry: defaultRegistry });

/** ofetch, with a circuit for each origin in `defaultRegistry`. */
export const $fetch: ResilientFetch = client.$fetch;

/** `$fetch`, under ofetch's other name for it. */
export const ofetch = $fetch;

/** The standard `fetch`, with a circuit for each origin in `defaultRegistry`. */
export const fetch: Transport = client.newNative().fetch;

/** As ofetch's `createFetch`, on `defaultRegistry`. Of its options, `fetch` and `defaults` apply. */
export function createFetch(options?: CreateFetchOptions): ResilientFetch {
  return $fetch.create({}, options);
}
