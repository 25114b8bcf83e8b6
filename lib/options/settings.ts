import { defaultClassifier } from '../classify/failure-classifier';
import type { LayerOptions } from './circuit-options';
import { defaults, type CircuitDefaults } from './defaults';

const DEFAULTS = defaults();

/** The options in force for a call: some layers, merged. Never changed, and so freely shared. */
export class Settings {
  /** What the layers name. The defaults stay out, because naming an option selects trip rules. */
  readonly named: Readonly<LayerOptions>;

  // Every call reads these. `named` comes in many shapes, and reading from it is slower.
  readonly slowCallDuration: LayerOptions['slowCallDuration'];
  readonly shouldHandle: LayerOptions['shouldHandle'];
  readonly classifier: NonNullable<LayerOptions['classifier']>;

  constructor(named: LayerOptions = {}) {
    this.named = named;
    this.slowCallDuration = named.slowCallDuration;
    this.shouldHandle = named.shouldHandle;
    this.classifier = named.classifier ?? defaultClassifier;
  }

  /** An option's value, or its default. */
  get<Key extends keyof CircuitDefaults>(key: Key): CircuitDefaults[Key] {
    const named: Partial<CircuitDefaults> = this.named;
    return named[key] ?? DEFAULTS[key];
  }

  /** These settings with one more layer on top. */
  with(layer: LayerOptions | undefined): Settings {
    return layer ? new Settings(overlay(this.named, layer)) : this;
  }
}

/** `above` over `below`, key by key. The result shares nothing that its maker can change later. */
export function overlay<Options extends object>(
  below: Options | undefined,
  above: Options,
): Options {
  const merged: Options = Object.assign({}, below);
  for (const key of Object.keys(above) as (keyof Options)[]) {
    const value = above[key];
    if (value === undefined) continue;
    merged[key] = Array.isArray(value) ? (value.slice() as typeof value) : value;
  }
  return merged;
}
