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
  const known = waiting.get(signal);
  const reactions = known ?? new Reactions();
  if (!known) waiting.set(signal, reactions);
  if (reactions.size === 0) signal.addEventListener('abort', reactions.notify);
  reactions.add(reaction);
  return () => {
    if (reactions.delete(reaction) && reactions.size === 0) {
      signal.removeEventListener('abort', reactions.notify);
    }
  };
}
