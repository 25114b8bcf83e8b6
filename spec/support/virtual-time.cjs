const EPOCH = Date.UTC(2025, 0, 1);
const NANOSECOND = 1e-6;

/** Resolves once every promise reaction that is due has run. */
const settled = () => new Promise((resolve) => process.nextTick(resolve));

const isBefore = (a, b) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** A binary heap of timers, earliest first. Those due at one moment keep their order. */
class TimerHeap {
  #timers = [];
  #added = 0;

  get first() {
    return this.#timers[0];
  }

  add(timer) {
    const timers = this.#timers;
    timer.order = this.#added++;
    let index = timers.length;
    while (index > 0 && isBefore(timer, timers[(index - 1) >> 1])) {
      timers[index] = timers[(index - 1) >> 1];
      index = (index - 1) >> 1;
    }
    timers[index] = timer;
  }

  removeFirst() {
    const timers = this.#timers;
    const last = timers.pop();
    if (timers.length === 0) return;
    let index = 0;
    for (let child = 1; child < timers.length; child = 2 * index + 1) {
      if (child + 1 < timers.length && isBefore(timers[child + 1], timers[child])) child++;
      if (!isBefore(timers[child], last)) break;
      timers[index] = timers[child];
      index = child;
    }
    timers[index] = last;
  }
}

/**
 * Takes over this process's clocks and timers, so that the libraries run unchanged while minutes
 * pass in milliseconds.
 */
class VirtualTime {
  now = 0;
  #lastReading = -Infinity;
  #timers = new TimerHeap();

  /** Returns a function that puts the real clocks and timers back. */
  install() {
    const clear = (timer) => timer && (timer.run = undefined);
    const replaced = [
      [Date, 'now', () => EPOCH + Math.floor(this.now)],
      [performance, 'now', () => this.#read()],
      [globalThis, 'setTimeout', (run, ms = 0) => this.#start(run, ms, false)],
      [globalThis, 'setInterval', (run, ms) => this.#start(run, ms, true)],
      [globalThis, 'clearTimeout', clear],
      [globalThis, 'clearInterval', clear],
    ].map(([owner, key, virtual]) => {
      const real = owner[key];
      owner[key] = virtual;
      return [owner, key, real];
    });
    return () => replaced.forEach(([owner, key, real]) => (owner[key] = real));
  }

  /** Lets time pass while nothing runs, as in a blocked event loop. Timers then fire late. */
  stall(ms) {
    this.now += ms;
  }

  /** Runs each timer that is due by `time`, with all that follows from it, and stops there. */
  async advanceTo(time) {
    await settled();
    while (this.#timers.first?.at <= time) {
      const timer = this.#timers.first;
      this.#timers.removeFirst();
      if (!timer.run) continue;
      this.now = Math.max(this.now, timer.at);
      if (timer.repeats) {
        timer.at += timer.ms;
        this.#timers.add(timer);
      }
      timer.run();
      await settled();
    }
    this.now = Math.max(this.now, time);
  }

  /** As on a real clock, no two readings are equal, so they put the events of one moment in order. */
  #read() {
    return (this.#lastReading = Math.max(this.now, this.#lastReading + NANOSECOND));
  }

  #start(run, ms, repeats) {
    const timer = { run, ms, repeats, at: this.now + Math.max(0, ms), order: 0 };
    this.#timers.add(timer);
    return timer;
  }
}

module.exports = { VirtualTime };
