import { text } from '../classify/finding';
import type { CallOptions, Transport } from '../http/http-types';
import { callsGlobalAtOnce } from '../http/native-fetch';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import type { Installation } from '../node/installation';
import { defaultRegistry as registry } from '../registry/circuit-breaker-registry';
import type { FetchingEvent, NitroApp } from './nitro-types';
import { callOwnRoute, localFetchOf, type LocalInit } from './own-routes';

const isPath = (target: unknown): target is string => text(target).startsWith('/');

/**
 * A guard on `fetch` alone would sit under Nitro's ofetch, which retries a refusal, puts the URL in
 * its message, and shows the circuit each attempt as a call. So `$fetch` is replaced as well.
 */
export function guardCalls(installation: Installation, app: NitroApp, baseURL?: string): void {
  const unguarded = fetch;
  const guarded = new ResilientFetchClient({ registry, fetch: unguarded }).native;
  installation.replace(globalThis, 'fetch', guarded);

  const localFetch = localFetchOf(app);
  const transport: Transport = (target, init) => {
    if (isPath(target)) return callOwnRoute(localFetch, target, init);
    // The guard would not count this call again, but would watch its body at some cost.
    return (fetch === guarded ? unguarded : fetch)(target, init);
  };
  callsGlobalAtOnce(transport);
  const client = new ResilientFetchClient({ registry, baseURL, fetch: transport });
  installation.replace(globalThis as { $fetch?: unknown }, '$fetch', client.$fetch);

  // Nitro binds each event to the `$fetch` that it made, not to the global one.
  const unhook = app.hooks?.hook('request', (event: FetchingEvent) => {
    event.$fetch = (request: string, options?: CallOptions) => {
      const own = event.fetch ? client.create({ fetch: transportOf(event, event.fetch) }) : client;
      return own.fetch(request, options);
    };
  });
  if (unhook) installation.onRemove(unhook);
}

function transportOf(event: FetchingEvent, send: Transport): Transport {
  const transport: Transport = (target, given) => {
    // h3 spreads these over the event's headers.
    const headers = Object.fromEntries(new Headers(given?.headers));
    const init: LocalInit = { context: event.context, ...given, headers };
    return isPath(target) ? callOwnRoute(send, target, init) : send(target, init);
  };
  callsGlobalAtOnce(transport);
  return transport;
}
