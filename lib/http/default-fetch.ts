import { defaultRegistry } from '../registry/default-registry';
import { ResilientFetchClient } from './resilient-fetch-client';

/** ofetch, with a circuit for each origin in `defaultRegistry`. */
export const $fetch = new ResilientFetchClient({ registry: defaultRegistry }).$fetch;
