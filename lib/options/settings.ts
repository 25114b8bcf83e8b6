import { defaultClassifier, type FailureClassifier } from '../classify/failure-classifier';
import type { JudgingOptions } from '../classify/judgement';
import type { PolicyRules } from '../policy/sent-call';
import { ratioRule, selfTuningRule, streakRule, type TripRule } from '../policy/trip-rules';
import { MAX_FIRST_BREAK } from '../policy/tuning';
import type { LayerOptions } from './circuit-options';
import { defaults } from './defaults';

/** Some layers of options, merged and resolved. Never changed, and so freely shared. */
export class Settings implements JudgingOptions {
  /** What the layers name. The defaults stay out, because naming an option selects rules. */
  readonly named: Readonly<LayerOptions>;
  readonly rules: PolicyRules;
  readonly classifier: FailureClassifier;
  readonly shouldHandle: LayerOptions['shouldHandle'];
  readonly ignoreErrors: LayerOptions['ignoreErrors'];

  constructor(named: LayerOptions = {}) {
    this.named = named;
    this.rules = rulesOf(named);
    this.classifier = named.classifier ?? defaultClassifier;
    this.shouldHandle = named.shouldHandle;
    this.ignoreErrors = named.ignoreErrors;
  }

  /** These settings with one more layer on top. */
  with(layer: LayerOptions | undefined): Settings {
    return layer ? new Settings(overlay(this.named, layer)) : this;
  }
}

function rulesOf(named: LayerOptions): PolicyRules {
  const options = Object.assign(defaults(), named);
  const { breakDuration, slowCallDuration } = options;
  const tripRules = tripRulesOf(named);
  const tunesBreaks = breakDuration === 'auto' && !named.breakDurationGenerator;
  return {
    tripRules,
    tunesOpening: tripRules[0] === selfTuningRule,
    tunesBreaks,
    fixedBreak: breakDuration === 'auto' ? MAX_FIRST_BREAK : breakDuration,
    seesHangs: slowCallDuration === 'auto',
    slowAfter: typeof slowCallDuration === 'number' ? slowCallDuration : undefined,
    maxRetryAfter: options.maxRetryAfter,
    obeysRetryAfter: !tunesBreaks || named.maxRetryAfter !== undefined,
    probeTimeout: options.probeTimeout,
    successThreshold: options.successThreshold,
  };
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
