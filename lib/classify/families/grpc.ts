import { field } from '../../errors/find-cause';
import type { Family } from '../finding';

const CANCELLED = 1;
const DEADLINE_EXCEEDED = 4;

/**
 * INVALID_ARGUMENT, NOT_FOUND, ALREADY_EXISTS, PERMISSION_DENIED, FAILED_PRECONDITION, ABORTED,
 * OUT_OF_RANGE, UNIMPLEMENTED and UNAUTHENTICATED.
 */
const ANSWERS: unknown[] = [3, 5, 6, 7, 9, 10, 11, 12, 16];

/** Firebase's web SDK spells the same codes out, as in `permission-denied`. */
const FIREBASE_ANSWERS = /argument|found|exists|denied|precondition|aborted|range|unauth/;

/** grpc-js and the Google Cloud clients on it, Connect, Nest's `RpcException`, and Firebase. */
export const grpc: Family = (error, traits) => {
  if (traits.kind === 'FirebaseError' && FIREBASE_ANSWERS.test(traits.code)) return 'answer';
  const status = error.getError ? error.error : error.metadata && 'details' in error && error;
  const code = field(status, 'code');
  if (code === CANCELLED) {
    // A server can send it too, as when it shuts down.
    const details = field(status, 'details');
    const isCallers =
      typeof details === 'string' ? /^Cancelled (?:on|by) /.test(details) : !error.isWireError;
    return isCallers ? 'cancellation' : 'trouble';
  }
  if (code === DEADLINE_EXCEEDED) return 'timeout';
  return ANSWERS.includes(code) ? 'answer' : undefined;
};
