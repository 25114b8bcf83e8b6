import { isObject } from '../errors/find-cause';

/** Calls a user's function. If it throws or rejects, that is reported and the result is `undefined`. */
export function callSafely<Arg>(
  fn: (arg: Arg) => unknown,
  arg: Arg,
  report: (error: unknown) => void,
): unknown {
  try {
    const result = fn(arg);
    if (!isObject(result) || typeof result.then !== 'function') return result;
    Promise.resolve(result).catch(report);
  } catch (error) {
    report(error);
  }
  return undefined;
}
