import type { PolicyRules } from '../policy/sent-call';
import { ratioRule, selfTuningRule, streakRule, type TripRule } from '../policy/trip-rules';
import { MAX_FIRST_BREAK } from '../policy/tuning';
import type { CircuitOptions, LayerOptions } from './circuit-options';

const DEFAULTS = {
  threshold: 'auto',
  samplingDuration: 10_000,
  breakDuration: 'auto',
  slowCallDuration: 'auto',
  successThreshold: 1,
  probeTimeout: 30_000,
  maxRetryAfter: 60_000,
  observeOnly: false,
} as const;

/** The options that have a plain default value. */
export type CircuitDefaults = Required<Pick<CircuitOptions, keyof typeof DEFAULTS>>;

/** A fresh object with the default value of every option that has a plain one. */
export function defaults(): CircuitDefaults {
  return { ...DEFAULTS };
}

/** Some layers of options, merged and resolved. Never changed, and so freely shared. */
export class Settings {
  readonly rules: PolicyRules;

  /** `named` is what the layers name. The defaults stay out, because naming an option selects rules. */
  constructor(readonly named: Readonly<LayerOptions> = {}) {
    const options = Object.assign(defaults(), named);
    const { breakDuration, slowCallDuration } = options;
    const tripRules = tripRulesOf(named);
    const tunesBreaks = breakDuration === 'auto' && !named.breakDurationGenerator;
    this.rules = {
      tripRules,
      tunesOpening: tripRules[0] === selfTuningRule,
      tunesBreaks,
      fixedBreak: breakDuration === 'auto' ? MAX_FIRST_BREAK : breakDuration,
      seesHangs: slowCallDuration === 'auto',
      slowAfter: typeof slowCallDuration === 'number' ? slowCallDuration : undefined,
      maxRetryAfter: options.maxRetryAfter,
      obeysRetryAfter: !tunesBreaks || named.maxRetryAfter !== undefined,
      probeTimeout: options.probeTimeout,
    };
  }

  /** These settings with one more layer on top. */
  with(layer: LayerOptions | undefined): Settings {
    return layer ? new Settings(overlay(this.named, layer)) : this;
  }
}

/** Naming an option of the ratio rule asks for that rule. */
function tripRulesOf(named: LayerOptions): TripRule[] {
  const { threshold, failureRatio, minimumThroughput, samplingSize } = named;
  const fixed = typeof threshold === 'number' ? threshold : undefined;
  const namesVolume = (minimumThroughput ?? samplingSize) !== undefined;
  if (threshold !== false && failureRatio === undefined && !namesVolume) {
    return [fixed ? streakRule(fixed) : selfTuningRule];
  }
  const ratio = ratioRule(failureRatio ?? 0.5, minimumThroughput ?? 20);
  return threshold === false || (!threshold && namesVolume) ? [ratio] : [streakRule(fixed), ratio];
}

/**
 * `above` over `below`, key by key. Lists, of which `ignoreErrors` is the one, add up. The result shares
 * nothing that its maker can change later.
 */
export function overlay<T extends object>(below: T | undefined, above: T): T {
  const merged = Object.assign({}, below) as Record<string, unknown>;
  for (const [key, value] of Object.entries(above) as [string, unknown][]) {
    if (Array.isArray(value)) merged[key] = Object.freeze([merged[key] ?? [], value].flat());
    else if (value !== undefined) merged[key] = value;
  }
  return merged as T;
}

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
