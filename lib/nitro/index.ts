export { addCircuitOptions } from './add-circuit-options';
export { nitroModule as default } from './nitro-module';
export { protectServer } from './protect-server';
export type { PlainCircuitOptions, ServerOptions } from './server-options';
