import { defaultClassifier, type FailureClassifier } from '../classify/failure-classifier';
import type { JudgingOptions } from '../classify/judgement';
import { Policy } from '../policy/policy';
import type { LayerOptions } from './circuit-options';
import { defaults, type CircuitDefaults } from './defaults';

const DEFAULTS = defaults();

/** The options in force for a call: some layers, merged. Never changed, and so freely shared. */
export class Settings implements JudgingOptions {
  /** What the layers name. The defaults stay out, because naming an option selects trip rules. */
  readonly named: Readonly<LayerOptions>;
  readonly policy: Policy;
  readonly classifier: FailureClassifier;
  readonly shouldHandle: LayerOptions['shouldHandle'];
  readonly ignoreErrors: LayerOptions['ignoreErrors'];

  constructor(named: LayerOptions = {}) {
    this.named = named;
    this.policy = new Policy(named);
    this.classifier = named.classifier ?? defaultClassifier;
    this.shouldHandle = named.shouldHandle;
    this.ignoreErrors = named.ignoreErrors;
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

/**
 * `above` over `below`, key by key. Lists, of which `ignoreErrors` is the one, add up. The result shares
 * nothing that its maker can change later.
 */
export function overlay<Options extends object>(
  below: Options | undefined,
  above: Options,
): Options {
  const merged: Options = Object.assign({}, below);
  for (const key of Object.keys(above) as (keyof Options)[]) {
    const value = above[key];
    if (value === undefined) continue;
    merged[key] = Array.isArray(value)
      ? (Object.freeze([merged[key] ?? [], value].flat()) as typeof value)
      : value;
  }
  return merged;
}
