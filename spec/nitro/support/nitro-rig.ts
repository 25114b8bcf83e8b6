import { createApp, eventHandler, toWebHandler, type EventHandler, type H3Error } from 'h3';
import { defaultRegistry, ManualClock, type ResilientFetch } from 'ofetch-breaker';
import { addCircuitOptions, protectServer } from 'ofetch-breaker/nitro';

/**
 * A real h3 app with the plugin on it, for what needs no build. spec/package/nuxt.spec.ts has the real
 * Nitro, and with it `event.$fetch` and the app's own routes.
 */
export class NitroRig {
  readonly clock = new ManualClock();
  /** What reached the app's error handler. */
  readonly errors: H3Error[] = [];
  readonly h3App = createApp({ onError: (error) => void this.errors.push(error) });
  readonly hooks = { hook: () => () => undefined };
  #route: EventHandler | undefined;

  constructor(circuitBreaker?: unknown) {
    this.h3App.use(eventHandler((event) => this.#route?.(event)));
    protectServer(this, { circuitBreaker, nitro: { envPrefix: 'NUXT_' } });
    addCircuitOptions({ clock: this.clock });
  }

  localFetch(path: string) {
    return toWebHandler(this.h3App)(new Request(`http://app.test${path}`));
  }

  /** The response to a request that `route` handles. */
  answer(route: EventHandler) {
    this.#route = route;
    return this.localFetch('/');
  }
}

/** The server's `$fetch`, as it is now. */
export const serverFetch = () => (globalThis as unknown as { $fetch: ResilientFetch }).$fetch;

/** The lines that the console was given in this spec. */
export const printed: unknown[] = [];

beforeEach(() => {
  printed.length = 0;
  for (const level of ['log', 'warn', 'error'] as const) {
    jest.spyOn(console, level).mockImplementation((line) => printed.push(line));
  }
});

afterEach(() => {
  jest.replaceProperty(process, 'env', {});
  new NitroRig({ enabled: false });
  defaultRegistry.configure({});
  for (const { name } of [...defaultRegistry]) defaultRegistry.delete(name);
});
