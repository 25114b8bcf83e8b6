import { markEnding } from '../classify/marked-ending';
import { TimeoutError } from '../errors/timeout-error';
import { monotonicClock } from '../support/clock';
import { MAX_DELAY } from '../support/delay';

/** A timer that is this late, and late by half its time or a second, was held up by this process. */
const MIN_STALL = 100;

/** After `ms`, calls `end` with a `TimeoutError`. If the timer was held up, that blames this process. */
export function startDeadline(
  ms: number,
  message: string | undefined,
  end: (error: TimeoutError) => void,
): ReturnType<typeof setTimeout> {
  const dueAt = monotonicClock.now() + ms;
  const fire = (): void => {
    const error = new TimeoutError(message);
    // The answer may have been waiting to be read for as long as the event loop stood still.
    const stall = Math.max(MIN_STALL, Math.min(ms / 2, 1000));
    if (monotonicClock.now() - dueAt > stall) markEnding(error, 'local-fault');
    end(error);
  };
  return setTimeout(fire, Math.min(ms, MAX_DELAY));
}
