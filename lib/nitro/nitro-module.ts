import { readOptions, type ServerOptions } from '../node/server-options';
import type { NitroModule } from './nitro-types';

const PLUGIN_ID = '#ofetch-breaker/plugin';

/** For `modules` in `nitro.config`: checks `runtimeConfig.circuitBreaker`, and installs `protectServer`. */
export const nitroModule = nitroModuleWith({});

/** The module, with options under those of runtime config. */
export function nitroModuleWith(given: ServerOptions): NitroModule {
  return {
    name: 'ofetch-breaker',
    setup({ meta, options }) {
      const isNitro2 = (meta?.majorVersion ?? 2) === 2;
      const checked = readOptions(given, options.runtimeConfig.circuitBreaker);
      const runtime = isNitro2 ? 'nitropack/runtime' : 'nitro/runtime-config';
      options.virtual[PLUGIN_ID] = pluginSource(runtime, checked);
      // First, so that what other plugins make of `$fetch` and `fetch` is guarded too.
      options.plugins.unshift(PLUGIN_ID);
      if (!isNitro2) return;
      // Left outside the bundle, the library would bring its own copy of ofetch.
      ((options.externals ??= {}).inline ??= []).push('ofetch-breaker');
      // Nitro drops an import that binds no name, and `@CircuitBroken()` needs this one.
      options.moduleSideEffects?.push('reflect-metadata');
    },
  };
}

/**
 * Only code in the server's bundle can import its runtime config. Prerendering is left alone: it runs
 * in the build's own process, and a refusal there would be saved as a page.
 */
function pluginSource(runtime: string, options: ServerOptions): string {
  return `
import { useRuntimeConfig } from '${runtime}';
import { protectServer } from 'ofetch-breaker/nitro';

export default (nitroApp) => {
  if (import.meta.prerender) return;
  protectServer(nitroApp, useRuntimeConfig(), ${JSON.stringify(options)});
};
`;
}
