/** A source of time. Only the differences between its readings matter. */
export interface Clock {
  /** The time in milliseconds. */
  now(): number;
}

let [source, offset] = [performance, 0];

/** Fake timers replace `performance` with one that starts at 0. Its time is added to what has passed. */
export const monotonicClock: Clock = {
  now() {
    if (performance !== source) [offset, source] = [offset + Math.ceil(source.now()), performance];
    return source.now() + offset;
  },
};

/** A circuit's own time. It goes on from where it was when its source steps back or is replaced. */
export class SteadyClock implements Clock {
  #offset = 0;
  #latest = -Infinity;

  constructor(public source: Clock) {}

  now(): number {
    const now = this.source.now() + this.#offset;
    if (now >= this.#latest) return (this.#latest = now);
    this.#offset += this.#latest - now;
    return this.#latest;
  }

  follow(source: Clock): void {
    if (source === this.source) return;
    // One that nobody has read yet has no time to go on from.
    if (this.#latest > -Infinity) this.#offset = Math.floor(this.now() - source.now());
    [this.#latest, this.source] = [source.now() + this.#offset, source];
  }
}
