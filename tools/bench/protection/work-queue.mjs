/**
 * An origin that starts calls in their order, no faster than its capacity. It does the work even
 * when the caller has gone.
 */
export class WorkQueue {
  #steps;
  /** When the origin can start another call. */
  #freeAt = 0;

  /** Each step is `{ until, capacity }`, in milliseconds and calls a second. The last never ends. */
  constructor(steps) {
    this.#steps = steps;
  }

  /** How long a call that is sent at `time` waits for its turn. */
  waitAt(time) {
    return Math.max(0, this.#freeAt - time);
  }

  /** Adds a call. Work that was queued in one step is done at the pace of the step it reaches. */
  add(time) {
    let at = Math.max(time, this.#freeAt);
    let work = 1;
    for (const { until, capacity } of this.#steps) {
      if (until <= at) continue;
      const room = ((until - at) * capacity) / 1000;
      if (room >= work) {
        this.#freeAt = at + (work * 1000) / capacity;
        return;
      }
      work -= room;
      at = until;
    }
  }
}
