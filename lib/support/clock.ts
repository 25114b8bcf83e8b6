/** A source of time. Only the differences between its readings matter. */
export interface Clock {
  /** The time in milliseconds. */
  now(): number;
}

/** A clock that timers do not follow says when it moves. */
interface MovedClock extends Clock {
  onAdvance?(listener: () => void): () => void;
}

/** Fake timers replace `performance` with one that starts at 0. Its time is added to what has passed. */
class MonotonicClock implements Clock {
  #source = performance;
  #offset = 0;

  now(): number {
    const source = performance;
    if (source !== this.#source) {
      this.#offset += Math.ceil(this.#source.now());
      this.#source = source;
    }
    return source.now() + this.#offset;
  }
}

export const monotonicClock: Clock = /* @__PURE__ */ new MonotonicClock();

/** A circuit's own time. It goes on from where it was when its source steps back or is replaced. */
export class SteadyClock implements Clock {
  #source: MovedClock;
  #offset = 0;
  #latest: number;

  constructor(source: Clock) {
    this.#source = source;
    this.#latest = source.now();
  }

  now(): number {
    const now = this.#source.now() + this.#offset;
    if (now >= this.#latest) return (this.#latest = now);
    this.#offset += this.#latest - now;
    return this.#latest;
  }

  follow(source: Clock): void {
    if (source === this.#source) return;
    this.#offset = Math.floor(this.now() - source.now());
    this.#latest = source.now() + this.#offset;
    this.#source = source;
  }

  /** Returns the function that stops listening, if the source has anything to tell. */
  onAdvance(listener: () => void): (() => void) | undefined {
    return this.#source.onAdvance?.(listener);
  }
}
