import type { CircuitOptions } from './circuit-options';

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
