import { Link, LinkedList } from '../support/linked-list';

class Watched<Call> extends Link {
  readonly call: Call;
  readonly slowAt: number;

  constructor(call: Call, slowAt: number) {
    super();
    this.call = call;
    this.slowAt = slowAt;
  }
}

/** Finds the calls in flight that have run too long, without a timer and without visiting the rest. */
export class SlowCallWatch<Call> {
  /** One queue for each `slowCallDuration` in use, so that each is in order of `slowAt`. */
  readonly #queues = new Map<number, LinkedList<Watched<Call>>>();
  /** No call is slow before this time. */
  #earliest = Infinity;

  /** Returns the call's place in the watch. Unlink it when the call is answered. */
  add(call: Call, now: number, duration: number): Link {
    let queue = this.#queues.get(duration);
    if (!queue) this.#queues.set(duration, (queue = new LinkedList()));
    const watched = new Watched(call, now + duration);
    queue.push(watched);
    if (watched.slowAt < this.#earliest) this.#earliest = watched.slowAt;
    return watched;
  }

  /** Removes and returns the calls that are slow by `now`, if there may be any. */
  takeSlow(now: number): Call[] | undefined {
    if (now < this.#earliest) return undefined;
    const slow: Call[] = [];
    this.#earliest = Infinity;
    for (const [duration, queue] of this.#queues) {
      let { first } = queue;
      for (; first && first.slowAt <= now; first = queue.first) {
        first.unlink();
        slow.push(first.call);
      }
      if (first) this.#earliest = Math.min(this.#earliest, first.slowAt);
      else this.#queues.delete(duration);
    }
    return slow;
  }
}
