import { MEMORY, MOMENT } from './tuning';

/** Arrivals, stored: `count` of them in the last `span` milliseconds. */
export type ArrivalsRecord = Record<'count' | 'span', number>;

/** How often calls come, refused ones too. */
export class Arrivals {
  /** The calls of the last 15 to 30 s. */
  count: number;
  #since: number | undefined;

  constructor(record: ArrivalsRecord | undefined, savedAt: number) {
    this.count = record?.count ?? 0;
    this.#since = record?.count ? savedAt - record.span : undefined;
  }

  add(now: number): void {
    const span = now - (this.#since ??= Math.floor(now));
    if (span > MEMORY) {
      this.count = Math.ceil((this.count * MEMORY) / 2 / span);
      this.#since = Math.floor(now - MEMORY / 2);
    }
    this.count++;
  }

  perSecond(now: number): number {
    return (this.count * 1000) / Math.max(this.save(now).span, MOMENT);
  }

  save(now: number): ArrivalsRecord {
    return { count: this.count, span: now - (this.#since ?? now) };
  }
}
