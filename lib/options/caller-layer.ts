import type { LayerOptions } from './circuit-options';
import { Settings } from './settings';

/** One layer of options over a circuit's: a client's, a decorator's, a single call's or an override's. */
export class CallerLayer {
  #base: Settings | undefined;
  #merged!: Settings;

  constructor(
    readonly options: Readonly<LayerOptions>,
    /** For a single call's, the layer that outlasts the call: its client's. */
    readonly standing?: CallerLayer,
  ) {}

  /** These options over a circuit's. Most circuits share their registry's, so one answer is kept. */
  over(base: Settings): Settings {
    if (this === NO_LAYER) return base;
    if (base !== this.#base) [this.#base, this.#merged] = [base, this.mergeWith(base)];
    return this.#merged;
  }

  protected mergeWith(base: Settings): Settings {
    return base.with(this.options);
  }
}

/** The layer over all others. */
export class OverrideLayer extends CallerLayer {
  /** A generator outranks `breakDuration`, and would leave an override of that without effect. */
  protected override mergeWith(base: Settings): Settings {
    const { breakDurationGenerator: _, ...rest } = base.named;
    return (this.options.breakDuration ? new Settings(rest) : base).with(this.options);
  }
}

/** The layer of a caller that names no options. */
export const NO_LAYER = new CallerLayer({});
