type Reaction = () => void;

const followers = new WeakMap<AbortSignal, Set<Reaction>>();

function notify(this: AbortSignal): void {
  for (const reaction of followers.get(this) ?? []) reaction();
}

/**
 * Runs `reaction` when `signal` aborts, and returns the function that stops waiting for it.
 *
 * All followers of a signal share one listener, so that a signal given to many calls at once raises
 * no warning. `AbortSignal.any` would do, but on Node 20 it leaks on a long-lived signal.
 */
export function onAbort(signal: AbortSignal, reaction: Reaction): () => void {
  const reactions = followers.get(signal) ?? new Set();
  if (reactions.size === 0) {
    followers.set(signal, reactions);
    signal.addEventListener('abort', notify);
  }
  reactions.add(reaction);
  return () => {
    if (reactions.delete(reaction) && reactions.size === 0) {
      signal.removeEventListener('abort', notify);
    }
  };
}
