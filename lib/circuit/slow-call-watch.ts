import { Link, LinkedList } from '../support/linked-list';
import type { Permit } from './permit';

class Watched extends Link {
  readonly permit: Permit;
  readonly slowAt: number;

  constructor(permit: Permit, slowAt: number) {
    super();
    this.permit = permit;
    this.slowAt = slowAt;
  }
}

/** Finds the calls in flight that have run too long, without a timer and without visiting the rest. */
export class SlowCallWatch {
  /** One queue for each `slowCallDuration` in use, so that each is in order of `slowAt`. */
  readonly #queues = new Map<number, LinkedList<Watched>>();
  /** No call is slow before this time. */
  #earliest = Infinity;

  add(permit: Permit, now: number, duration: number): void {
    let queue = this.#queues.get(duration);
    if (!queue) this.#queues.set(duration, (queue = new LinkedList()));
    const watched = new Watched(permit, now + duration);
    permit.watch = watched;
    queue.push(watched);
    if (watched.slowAt < this.#earliest) this.#earliest = watched.slowAt;
  }

  /** Removes and returns the calls that are slow by `now`, if there may be any. */
  takeSlow(now: number): Permit[] | undefined {
    if (now < this.#earliest) return undefined;
    const slow: Permit[] = [];
    this.#earliest = Infinity;
    for (const [duration, queue] of this.#queues) {
      let { first } = queue;
      for (; first && first.slowAt <= now; first = queue.first) {
        first.unlink();
        slow.push(first.permit);
      }
      if (first) this.#earliest = Math.min(this.#earliest, first.slowAt);
      else this.#queues.delete(duration);
    }
    return slow;
  }
}
