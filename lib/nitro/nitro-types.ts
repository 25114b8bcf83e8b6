// The parts of Nitro and h3 that are used here, by shape. Nothing is imported, so that either major version will do.
import type { Transport } from '../http/http-types';

/** Nitro's runtime config. */
export interface RuntimeConfig {
  app?: { baseURL?: string };
  nitro?: { envPrefix?: string };
  circuitBreaker?: unknown;
}

/** What `modules` in `nitro.config` takes. */
export interface NitroModule {
  name: string;
  setup(nitro: NitroBuild): void;
}

/** What Nitro gives a module, at build time. */
interface NitroBuild {
  meta?: { majorVersion: number };
  options: {
    runtimeConfig: RuntimeConfig;
    plugins: string[];
    virtual: Record<string, unknown>;
    moduleSideEffects?: string[];
    externals?: { inline?: unknown[] };
  };
}

/** What Nitro gives a plugin, when the server starts. */
export type NitroApp = Nitro2App | Nitro3App;

type Hooks = { hook(name: 'request', listener: (event: object) => void): () => void };

export interface Nitro2App {
  h3App: { options: { onError?(error: Error, event: object): unknown } };
  hooks: Hooks;
  /** Answers a path from the app's own routes, in this process. */
  localFetch(path: string, init?: RequestInit): Promise<Response>;
}

export interface Nitro3App {
  h3?: { config: { onError?(error: Error, event: object): unknown } };
  hooks?: Hooks;
  fetch(request: Request): Response | Promise<Response>;
}

/** An event. On Nitro 3 it has `fetch` only where Nuxt imitates Nitro 2. */
export interface FetchingEvent {
  context?: object;
  /** Sends with the event's headers, and a path to the app's own routes. */
  fetch?: Transport;
  $fetch?: unknown;
}

/** What h3 makes of an error, in either version. */
export interface HttpError extends Error {
  statusCode?: number;
  statusMessage?: string;
  unhandled?: boolean;
  headers?: HeadersInit;
}
