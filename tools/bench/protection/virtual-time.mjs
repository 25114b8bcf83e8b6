const EPOCH = Date.UTC(2025, 0, 1);

/** Resolves once every promise reaction that is due has run. */
const settled = () => new Promise((resolve) => process.nextTick(resolve));

/**
 * Takes over this process's clocks and timers, so that the libraries run unchanged while minutes
 * pass in milliseconds.
 */
export class VirtualTime {
  now = 0;
  /** Latest first, so that the next one due is popped off the end. */
  #timers = [];

  install() {
    Date.now = () => EPOCH + Math.floor(this.now);
    performance.now = () => this.now;
    globalThis.setTimeout = (run, ms) => this.#add({ run, at: this.now + ms });
    globalThis.setInterval = (run, ms) => this.#add({ run, at: this.now + ms, every: ms });
    globalThis.clearTimeout = globalThis.clearInterval = (timer) => {
      const index = this.#timers.indexOf(timer);
      if (index >= 0) this.#timers.splice(index, 1);
    };
  }

  /** Runs each timer that is due by `time`, with all that follows from it, and stops there. */
  async advanceTo(time) {
    await settled();
    while (this.#timers.at(-1)?.at <= time) {
      const timer = this.#timers.pop();
      this.now = timer.at;
      if (timer.every) this.#add(Object.assign(timer, { at: timer.at + timer.every }));
      timer.run();
      await settled();
    }
    this.now = time;
  }

  #add(timer) {
    const before = this.#timers.findLastIndex(({ at }) => at > timer.at);
    this.#timers.splice(before + 1, 0, timer);
    return timer;
  }
}
