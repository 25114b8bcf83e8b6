/** How far back the rate looks: between this and twice this. */
const SPAN = 15_000;

/** Arrivals, stored: `count` of them in the last `span` milliseconds. */
export interface ArrivalsRecord {
  count: number;
  span: number;
}

/** How often calls come, refused ones too. */
export class Arrivals {
  #count = 0;
  #since: number | undefined;

  /** The calls of the last 15 to 30 s. */
  get count(): number {
    return this.#count;
  }

  /** Returns the count. */
  add(): number {
    return ++this.#count;
  }

  /** Lets old arrivals fade. It need not be called for each one. */
  age(now: number): void {
    const span = now - (this.#since ??= Math.floor(now));
    if (span <= 2 * SPAN) return;
    this.#count = Math.ceil((this.#count * SPAN) / span);
    this.#since = Math.floor(now - SPAN);
  }

  perSecond(now: number): number {
    return (this.#count * 1000) / Math.max(this.#span(now), 1000);
  }

  save(now: number): ArrivalsRecord {
    return { count: this.#count, span: this.#span(now) };
  }

  restore({ count, span }: ArrivalsRecord, savedAt: number): void {
    this.#count = count;
    this.#since = count > 0 ? savedAt - span : undefined;
  }

  #span(now: number): number {
    return Math.max(0, now - (this.#since ?? now));
  }
}
