import type { CircuitOptions } from './circuit-options';

/** The options that have a plain default value. */
export type CircuitDefaults = Required<
  Pick<
    CircuitOptions,
    | 'threshold'
    | 'samplingDuration'
    | 'breakDuration'
    | 'slowCallDuration'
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
    samplingDuration: 10_000,
    breakDuration: 'auto',
    slowCallDuration: 'auto',
    successThreshold: 1,
    probeTimeout: 30_000,
    maxRetryAfter: 60_000,
    observeOnly: false,
  };
}
