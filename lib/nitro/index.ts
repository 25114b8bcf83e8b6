export { addCircuitOptions } from '../node/add-circuit-options';
export { nitroModule as default } from './nitro-module';
export { protectServer } from './protect-server';
export type { PlainCircuitOptions, ServerOptions } from '../node/server-options';
