export type { ServerOptions as ModuleOptions } from '../nitro/server-options';
export { nuxtModule as default } from './nuxt-module';
