import { field, isObject, type ErrorLike } from '../errors/find-cause';

/** The status of an HTTP response. Other results may have a status that means something else. */
export function responseStatus(result: unknown): number | undefined {
  if (!isObject(result)) return undefined;
  const status = result.status ?? result.statusCode;
  if (typeof status !== 'number') return undefined;
  // `trailers` tells the responses of node:http, got and undici from what a Lambda handler returns.
  const isResponse =
    result.status === undefined
      ? isObject(result.trailers)
      : typeof result.ok === 'boolean' || typeof field(result.headers, 'get') === 'function';
  return isResponse ? status : undefined;
}

/** The HTTP status that an error carries, in the places where clients, Boom and the AWS SDK put it. */
export function errorStatus(error: ErrorLike): number | undefined {
  const { response } = error;
  return (
    asStatus(error.status) ??
    asStatus(error.statusCode) ??
    asStatus(
      field(response, 'status') ??
        field(response ?? error.output, 'statusCode') ??
        field(error.$metadata, 'httpStatusCode'),
    )
  );
}

/** Whether a status says that the server is unwell. 501 and 505 only say what it does not support. */
export function isTroubleStatus(status: number): boolean {
  return status < 500 ? status === 408 || status === 429 : status !== 501 && status !== 505;
}

function asStatus(value: unknown): number | undefined {
  return typeof value === 'number' && value >= 100 && value < 600 ? value : undefined;
}
