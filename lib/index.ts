export type { CallTraits, ExecuteOptions } from './call/call-options';
export type { StreamOptions } from './call/guarded-stream';

export type { CircuitEventMap } from './circuit/circuit-events';
export type { CircuitExplanation, CircuitSnapshot, PartSnapshot } from './circuit/circuit-snapshot';
export { CircuitStateProvider } from './circuit/circuit-state-provider';
export type { CircuitTotals } from './circuit/circuit-status';
export type { DryRunTotals } from './circuit/dry-run';
export { ManualClock } from './circuit/manual-clock';
export { ManualControl } from './circuit/manual-control';
export { OriginCircuit } from './circuit/origin-circuit';
export { Permit } from './circuit/permit';
export { ProbeLease } from './circuit/probe-lease';

export { FailureClassifier, type FailureClassifierOptions } from './classify/failure-classifier';
export type { ErrorMatcher } from './classify/judgement';
export type { CircuitContext, Outcome, Verdict } from './classify/outcome';

export { CircuitBroken } from './decorators/circuit-broken';
export { currentSignal } from './decorators/current-signal';
export type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorators/decorator-types';

export { BrokenCircuitError } from './errors/broken-circuit-error';
export { CircuitOptionsError } from './errors/circuit-options-error';
export { IsolatedCircuitError } from './errors/isolated-circuit-error';
export { TimeoutError } from './errors/timeout-error';

export { $fetch } from './http/default-fetch';
export type {
  CallCircuitOptions,
  CallOptions,
  ClientOptions,
  FetchBody,
  FetchRaw,
  HttpCircuitOptions,
  NamedRequest,
  RawCallOptions,
  ResilientFetch,
  Transport,
} from './http/http-types';
export * from './http/ofetch-exports';
export { ResilientFetchClient } from './http/resilient-fetch-client';

export type { CircuitControl, CircuitState, StateReader } from './options/attachments';
export type {
  BreakArguments,
  CircuitOptions,
  ClosedEvent,
  LayerOptions,
  OpenedEvent,
  OverrideOptions,
} from './options/circuit-options';
export { defaults, type CircuitDefaults } from './options/defaults';
export { exponentialBackoff, type ExponentialBackoffOptions } from './options/exponential-backoff';
export { validate } from './options/validate';

export type { OpenReason } from './policy/policy-status';

export {
  CircuitBreakerRegistry,
  type RegistryOptions,
  type SharedCircuitOptions,
} from './registry/circuit-breaker-registry';
export { defaultRegistry } from './registry/default-registry';
export type { RegistrySnapshot, StoredCircuit } from './registry/registry-snapshot';

export type { Clock } from './support/clock';
