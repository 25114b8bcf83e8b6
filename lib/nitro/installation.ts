import { fetchWithEvent, H3Error, type H3Event } from 'h3';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { Transport } from '../http/http-types';
import { callsGlobalAtOnce } from '../http/native-fetch';
import { ResilientFetchClient } from '../http/resilient-fetch-client';
import { defaultRegistry } from '../registry/default-registry';
import { OutageLog } from '../registry/outage-log';
import { addCircuitOptions } from './add-circuit-options';
import { answerRefusal } from './answer-refusal';
import type { NitroApp } from './nitro-types';
import { callOwnRoute } from './own-routes';
import type { PlainCircuitOptions } from './server-options';

/** Every change that the plugin makes to a server, and the way back from each. */
export class Installation {
  readonly #undo: (() => void)[] = [];

  constructor(app: NitroApp, circuit: PlainCircuitOptions, baseURL: string | undefined) {
    this.#configureRegistry(circuit);
    this.#guardCalls(app, baseURL);
    this.#makeRefusalsHttpErrors();
    this.#answerRefusals(app);
  }

  remove(): void {
    for (const undo of this.#undo.splice(0)) undo();
  }

  #configureRegistry(circuit: PlainCircuitOptions): void {
    const { named } = defaultRegistry.settings;
    addCircuitOptions(circuit);
    this.#undo.push(defaultRegistry.observe(new OutageLog(console)), () => {
      defaultRegistry.configure(named);
    });
  }

  /**
   * A guard on `fetch` alone would sit under Nitro's ofetch, which retries a refusal, puts the URL in
   * its message, and shows the circuit each attempt as a call. So `$fetch` is replaced as well.
   */
  #guardCalls(app: NitroApp, baseURL: string | undefined): void {
    const registry = defaultRegistry;
    const unguarded = fetch;
    const guarded = new ResilientFetchClient({ registry, fetch: unguarded }).native;
    this.#replace(globalThis, 'fetch', guarded);

    const transport: Transport = (input, init) => {
      if (typeof input === 'string' && input.startsWith('/')) return callOwnRoute(app, input, init);
      // The guard would not count this call again, but would watch its body at some cost.
      return (fetch === guarded ? unguarded : fetch)(input, init);
    };
    callsGlobalAtOnce(transport);
    const { $fetch } = new ResilientFetchClient({ registry, baseURL, fetch: transport });
    this.#replace(globalThis as { $fetch?: unknown }, '$fetch', $fetch);
    // Nitro binds each event to the `$fetch` that it made, not to the global one.
    const bind = (event: H3Event & { $fetch?: Transport }): void => {
      event.$fetch = (request, init) => fetchWithEvent(event, request, init, { fetch: $fetch });
    };
    this.#undo.push(app.hooks.hook('request', bind));
  }

  /**
   * Nuxt 4 replaces any other error in `useAsyncData` with a bare 500. h3 knows its errors by a mark on
   * their class, and Nuxt writes them into a page's payload with `toJSON`, which leaves out the circuit.
   */
  #makeRefusalsHttpErrors(): void {
    this.#replace(BrokenCircuitError as { __h3_error__?: boolean }, '__h3_error__', true);
    const refusals: Error & Partial<Pick<H3Error, 'toJSON'>> = BrokenCircuitError.prototype;
    this.#replace(refusals, 'toJSON', function (this: H3Error) {
      return H3Error.prototype.toJSON.call(this);
    });
  }

  /** Not Nitro's `error` hook, which also hears of errors that do not end the request. */
  #answerRefusals({ h3App: { options } }: NitroApp): void {
    const { onError } = options;
    this.#replace(options, 'onError', (error, event): unknown => {
      answerRefusal(error, event);
      return onError?.(error, event);
    });
  }

  #replace<Owner, Key extends keyof Owner>(owner: Owner, key: Key, value: Owner[Key]): void {
    const before = owner[key];
    owner[key] = value;
    this.#undo.push(() => {
      // What someone has put there since is theirs to remove.
      if (owner[key] === value) owner[key] = before;
    });
  }
}
