import type { LayerOptions } from './circuit-options';
import type { Settings } from './settings';

/** The options of one caller: a client, a decorator or a single call. */
export class CallerLayer {
  readonly options: Readonly<LayerOptions>;
  #base: Settings | undefined;
  #merged: Settings | undefined;

  constructor(options: LayerOptions) {
    this.options = options;
  }

  /** These options over a circuit's. Most circuits share their registry's, so one answer is kept. */
  over(base: Settings): Settings {
    if (!this.#merged || base !== this.#base) {
      this.#base = base;
      this.#merged = base.with(this.options);
    }
    return this.#merged;
  }
}
