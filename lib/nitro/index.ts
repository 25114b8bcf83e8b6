export { nitroModule as default } from './nitro-module';
export { addCircuitOptions, protectServer } from './protect-server';
export type { PlainCircuitOptions, ServerOptions } from '../node/server-options';
