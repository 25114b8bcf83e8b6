// The parts of Nitro that are used here, by shape, so that the declarations need no copy of Nitro.
import type { App, H3Event } from 'h3';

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
  options: {
    runtimeConfig: RuntimeConfig;
    plugins: string[];
    moduleSideEffects: string[];
    virtual: Record<string, unknown>;
    externals?: { inline?: unknown[] };
  };
}

/** What Nitro gives a plugin, when the server starts. */
export interface NitroApp {
  h3App: Pick<App, 'options'>;
  hooks: { hook(name: 'request', listener: (event: H3Event) => void): () => void };
  /** Answers a path from the app's own routes, in this process. */
  localFetch(path: string, init?: RequestInit): Promise<Response>;
}
