/** `setTimeout` fires at once when given more. */
export const MAX_DELAY = 2 ** 31 - 1;

export type Timer = ReturnType<typeof setTimeout>;

/** What waits for one signal. `notify` is their one listener. */
class Reactions extends Set<() => void> {
  readonly notify = (): void => {
    for (const reaction of this) reaction();
  };
}

const waiting = new WeakMap<AbortSignal, Reactions>();

/**
 * Runs `reaction` when `signal` aborts, and returns the function that stops waiting for it.
 *
 * All followers of a signal share one listener, so that a signal given to many calls at once raises
 * no warning. `AbortSignal.any` would do, but on Node 20 it leaks on a long-lived signal.
 */
export function onAbort(signal: AbortSignal, reaction: () => void): () => void {
  const reactions = waiting.get(signal) ?? new Reactions();
  waiting.set(signal, reactions.add(reaction));
  if (reactions.size === 1) signal.addEventListener('abort', reactions.notify);
  return () => {
    const wasLast = reactions.delete(reaction) && reactions.size === 0;
    if (wasLast) signal.removeEventListener('abort', reactions.notify);
  };
}

/** Resolves after `ms`, or as soon as `signal` has aborted. */
export function delay(ms: number, signal?: AbortSignal): Promise<void> {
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
