import { addTypeTemplate, defineNuxtModule } from '@nuxt/kit';
import type { NuxtModule } from '@nuxt/schema';
import { nitroModuleWith } from '../nitro/nitro-module';
import type { RuntimeConfig } from '../nitro/nitro-types';
import { readOptions, type ServerOptions } from '../node/server-options';
import { VERSION } from '../support/shared-by-builds';

const NAME = 'ofetch-breaker';
const compatibility = { nuxt: '^3.0.0 || ^4.0.0' };

/** Nuxt's and Nitro's types for `$fetch` build on ofetch's. */
const FETCH_TYPES = `
import type { CallCircuitOptions } from '${NAME}';

declare module 'ofetch' {
  interface FetchOptions {
    /** On the server: options for this call's circuit, or \`false\` to bypass it. */
    circuit?: CallCircuitOptions | false;
    /** On the server: gives the result of a call that ended in a failure or a refusal. */
    fallback?: (error: unknown) => unknown;
  }
}
`;

/** The options that are changed here. Nuxt takes their types from Nitro and Vite, which are no peers. */
interface BuildOptions {
  runtimeConfig: RuntimeConfig;
  nitro: { modules?: unknown[] };
  vite: { ssr?: { external?: string[] | true } };
}

/** For `modules` in `nuxt.config`: guards the server's outbound calls, under the options in `circuitBreaker`. */
export const nuxtModule: NuxtModule<ServerOptions> = defineNuxtModule<ServerOptions>({
  meta: { name: NAME, version: VERSION, configKey: 'circuitBreaker', compatibility },
  setup(given, { options }) {
    const { runtimeConfig, nitro, vite } = options as unknown as BuildOptions;
    const checked = readOptions(given, runtimeConfig.circuitBreaker);
    (nitro.modules ??= []).push(nitroModuleWith(checked));
    const template = { filename: `types/${NAME}.d.ts`, getContents: () => FETCH_TYPES } as const;
    addTypeTemplate(template, { nuxt: true, nitro: true });

    // Vite would put a second copy of the library in the server, for pages that import it.
    const ssr = (vite.ssr ??= {});
    if (ssr.external !== true) ssr.external = [...(ssr.external ?? []), NAME];
  },
});
