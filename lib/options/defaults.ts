import type { CircuitOptions } from './circuit-options';

/** The options that have a plain default value. */
export type CircuitDefaults = Required<
  Pick<
    CircuitOptions,
    | 'threshold'
    | 'failureRatio'
    | 'minimumThroughput'
    | 'samplingDuration'
    | 'breakDuration'
    | 'successThreshold'
    | 'probeTimeout'
    | 'maxRetryAfter'
    | 'observeOnly'
  >
>;

/** A fresh object with the default value of every option that has a plain one. */
export function defaults(): CircuitDefaults {
  return {
    threshold: 'auto',
    failureRatio: 0.5,
    minimumThroughput: 20,
    samplingDuration: 10_000,
    breakDuration: 5000,
    successThreshold: 1,
    probeTimeout: 30_000,
    maxRetryAfter: 60_000,
    observeOnly: false,
  };
}
