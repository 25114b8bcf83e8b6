import { onAbort } from './on-abort';

/** `setTimeout` fires at once when given more. */
export const MAX_DELAY = 2 ** 31 - 1;

/** Resolves after `ms`, or as soon as `signal` has aborted. */
export function delay(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      unfollow?.();
      resolve();
    };
    const timer = setTimeout(end, Math.min(ms, MAX_DELAY));
    const unfollow = signal && onAbort(signal, end);
    if (signal?.aborted) end();
  });
}
