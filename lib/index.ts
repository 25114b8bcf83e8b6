export type { ExecuteOptions, StreamOptions } from './call/call-options';
export type { CallTraits } from './parts/trait-source';

export type { CircuitEventMap } from './circuit/circuit-events';
export type { CircuitExplanation, CircuitSnapshot, PartSnapshot } from './circuit/circuit-snapshot';
export { CircuitStateProvider } from './options/circuit-state-provider';
export type { CircuitTotals } from './circuit/circuit-status';
export type { DryRunTotals } from './circuit/dry-run';
export { ManualClock } from './support/manual-clock';
export { ManualControl, type CircuitControl } from './options/manual-control';
export { OriginCircuit } from './circuit/origin-circuit';
export { Permit } from './circuit/permit';
export { ProbeLease } from './circuit/probe-lease';

export { FailureClassifier, type FailureClassifierOptions } from './classify/failure-classifier';
export type { ErrorMatcher } from './classify/matches-error';
export type { CircuitContext, Outcome, Verdict } from './classify/outcome';

export { CircuitBroken } from './decorators/circuit-broken';
export { currentSignal } from './decorators/method-call';
export type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorators/decorator-types';

export { BrokenCircuitError, IsolatedCircuitError } from './errors/broken-circuit-error';
export { CircuitOptionsError } from './errors/circuit-options-error';
export { TimeoutError } from './errors/timeout-error';

// All of ofetch's names, so that changing the import is enough. Those that send are ours, and guarded.
export type { $Fetch, CreateFetchOptions, Fetch, FetchContext, FetchHook } from 'ofetch';
export type { FetchOptions, FetchRequest, FetchResponse, GlobalOptions, IFetchError } from 'ofetch';
export type { MappedResponseType, ResolvedFetchOptions, ResponseMap, ResponseType } from 'ofetch';
export type { FetchHooks, SearchParameters } from 'ofetch';
export { AbortController, createFetchError, FetchError, Headers } from 'ofetch';
export { $fetch, createFetch, fetch, ofetch } from './http/default-fetch';
export type * from './http/http-types';
export { ResilientFetchClient } from './http/resilient-fetch-client';

export type { CircuitState, StateReader } from './options/circuit-state-provider';
export type * from './options/circuit-options';
export { defaults, type CircuitDefaults } from './options/settings';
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
