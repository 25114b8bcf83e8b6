import { isObject } from '../errors/find-cause';

/** The status of an HTTP response. Other results may have a `status` that means something else. */
export function responseStatus(result: unknown): number | undefined {
  if (!isObject(result)) return undefined;
  const { status } = result;
  if (typeof status !== 'number') return undefined;
  const { ok, headers } = result;
  const isResponse =
    typeof ok === 'boolean' || (isObject(headers) && typeof headers.get === 'function');
  return isResponse ? status : undefined;
}

/** The HTTP status that an error carries, in the places where ofetch, Nest, axios and ky put it. */
export function errorStatus(error: unknown): number | undefined {
  if (!isObject(error)) return undefined;
  const { status, statusCode, response } = error;
  return [status, statusCode, isObject(response) && (response.status ?? response.statusCode)].find(
    (candidate): candidate is number =>
      typeof candidate === 'number' && candidate >= 100 && candidate < 600,
  );
}
