import type { Ending } from './judgement';

/** Registered, so that the ESM and CommonJS builds read each other's marks. */
export const MARK = Symbol.for('ofetch-breaker.ending');

/** Notes what only the code that met an error can know of it, for every circuit that it passes through. */
export function markEnding(
  error: object,
  ending: Extract<Ending, 'never-asked' | 'local-fault'>,
): void {
  Reflect.defineProperty(error, MARK, { value: ending });
}
