export type { ServerOptions as ModuleOptions } from '../node/server-options';
export { nuxtModule as default } from './nuxt-module';
