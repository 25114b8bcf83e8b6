import { findCause } from '../errors/find-cause';
import { field, isObject, type ErrorLike } from '../support/values';

/** The status of an HTTP response. Other results may have a status that means something else. */
export function responseStatus(result: unknown): number | undefined {
  if (!isObject(result)) return undefined;
  const { status, statusCode } = result;
  // `trailers` tells the responses of node:http, got and undici from what a Lambda handler returns.
  if (typeof statusCode === 'number' && isObject(result.trailers)) return statusCode;
  if (typeof status !== 'number') return undefined;
  return typeof result.ok === 'boolean' || field(result.headers, 'get') ? status : undefined;
}

/** The HTTP status that an error carries, in any of the places where clients and servers keep one. */
export function errorStatus(error: ErrorLike): number | undefined {
  const places = [error.response, error.output, error.$metadata, error.data];
  return ownStatus(error) ?? places.map(ownStatus).find(Boolean);
}

/** The status of a response, or the outermost in a chain of errors. */
export function statusIn(value: unknown): number | undefined {
  return errorStatus(findCause(value, errorStatus) ?? {});
}

/** Whether a status says that the server is unwell. 501 and 505 only say what it does not support. */
export function isTroubleStatus(status: number): boolean {
  return status < 500 ? status === 408 || status === 429 : status !== 501 && status !== 505;
}

function ownStatus(place: unknown): number | undefined {
  if (!isObject(place)) return undefined;
  const values = [place.status, place.statusCode, place.httpStatus, place.httpStatusCode];
  return values.find((it): it is number => typeof it === 'number' && it >= 100 && it < 600);
}
