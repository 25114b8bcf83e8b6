export { circuitInterceptor, type InterceptorOptions } from './circuit-interceptor';
export { protectProcess, type ProcessOptions } from './protect-process';
