import type { LayerOptions } from './circuit-options';
import { overlay, Settings } from './settings';

/** One layer of options over a circuit's: a client's, a decorator's or a single call's. */
export class CallerLayer {
  readonly options: Readonly<LayerOptions>;
  /** The layer that outlasts the call: for a single call's, its client's. */
  readonly standing: CallerLayer;
  #base: Settings | undefined;
  #merged: Settings | undefined;

  constructor(options: LayerOptions, standing?: CallerLayer) {
    this.options = options;
    this.standing = standing ?? this;
  }

  /** This layer with one call's options on top. They end with the call. */
  forCall(options: LayerOptions): CallerLayer {
    return new CallerLayer(overlay(this.options, options), this);
  }

  /** These options over a circuit's. Most circuits share their registry's, so one answer is kept. */
  over(base: Settings): Settings {
    if (this === NO_LAYER) return base;
    if (!this.#merged || base !== this.#base) {
      this.#base = base;
      this.#merged = this.mergeWith(base);
    }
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
