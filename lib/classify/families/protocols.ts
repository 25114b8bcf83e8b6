import { field } from '../../support/values';
import type { Family } from '../finding';
import { isRateLimit } from '../retry-after';
import { errorStatus } from '../status-of';
import { words } from './words';

/** gRPC's UNKNOWN, INTERNAL, UNAVAILABLE and DATA_LOSS. 4 is its deadline, and 8 its rate limit. */
const GRPC_TROUBLE = [2, 13, 14, 15];

/** Errors that carry an HTTP status. */
export const http: Family = (error, traits) => {
  const status = errorStatus(error);
  if (status === undefined) return undefined;
  // The response began well, and then broke off or could not be read. Or its body says no.
  if (status < 300) return words(error, traits) ?? (error.cause ? 'trouble' : undefined);
  // got leaves a redirect's response on the error of the request that followed it.
  if (status < 400) return field(error.cause, 'name') ? undefined : status;
  if (error.$metadata && traits.kind.startsWith('RequestTimeout')) return 'timeout'; // S3's 400
  const isLimited = isRateLimit(error, status) || (status < 500 && words(error, traits) === 429);
  return isLimited ? 429 : status;
};

/** A number for a code: an HTTP status, or gRPC's, also through Connect and Nest's `RpcException`. */
export const numbers: Family = (error) => {
  const status = error.getError ? error.error : error;
  const [code, details] = [field(status, 'code'), field(status, 'details')];
  if (typeof code !== 'number' || code < 1 || code >= 600) return undefined;
  if (code >= 400) return code;
  const isGrpc = error.getError ?? (typeof details === 'string' || (error.metadata && details));
  if (!isGrpc || code > 16) return undefined;
  if (code === 4 || code === 8) return code === 4 ? 'timeout' : 429;
  if (code > 1) return GRPC_TROUBLE.includes(code) ? 'trouble' : 'answer';
  // A server can send CANCELLED too, as when it shuts down.
  const isCallers =
    typeof details === 'string' ? /^Cancelled (?:on|by) /.test(details) : !error.isWireError;
  return isCallers ? 'cancellation' : 'trouble';
};
