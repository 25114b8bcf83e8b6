import { SyncScope } from '../support/scope';
import { sharedByBuilds } from '../support/shared-by-builds';

/** The call whose method is running. */
export const runningCall = sharedByBuilds('call', () => new SyncScope<{ signal?: AbortSignal }>());

/**
 * The signal that a decorated method's `timeout` aborts. Without a `timeout` it never aborts.
 *
 * @throws Error anywhere but in a `@CircuitBroken()` method, before its first `await`.
 */
export function currentSignal(): AbortSignal {
  const call = runningCall.getStore();
  if (!call) {
    throw new Error(
      'currentSignal() works only in a @CircuitBroken() method, before its first await. ' +
        'Keep the signal in a variable for later.',
    );
  }
  // A new one, so that listeners do not pile up on a signal that outlives their calls.
  return call.signal ?? new AbortController().signal;
}
