import { field } from '../../errors/find-cause';
import type { Family } from '../finding';
import { errorStatus } from '../status-of';

/** AWS sends these with status 400. */
const THROTTLED = /Throttl|ThroughputExceeded|LimitExceeded|TooManyRequests|PriorRequest/;

/** Errors that carry an HTTP status. */
export const http: Family = (error, { kind }) => {
  const status = errorStatus(error);
  if (status === undefined) return undefined;
  // The response began well and then broke off, or could not be read.
  if (status < 300) return 'trouble';
  // got leaves a redirect's response on the error of the request that followed it.
  if (status < 400 && field(error.cause, 'name')) return undefined;
  if (status === 400 && error.$metadata) {
    if (THROTTLED.test(kind)) return 429;
    if (kind.startsWith('RequestTimeout')) return 'timeout';
  }
  return status;
};
