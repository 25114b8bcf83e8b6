export type { ExecuteOptions, StreamOptions } from './call/call-options';

export type { CircuitEventMap } from './circuit/circuit-events';
export type { CircuitSnapshot } from './circuit/circuit-snapshot';
export type { CircuitTotals, PartSnapshot } from './circuit/circuit-status';
export type { DryRunTotals } from './circuit/dry-run';
export type { CircuitExplanation } from './circuit/explanation';
export { OriginCircuit } from './circuit/origin-circuit';
export { Permit } from './circuit/permit';
export { ProbeLease } from './circuit/probe-lease';

export { FailureClassifier, type FailureClassifierOptions } from './classify/failure-classifier';
export type { ErrorMatcher } from './classify/matches-error';
export type { CircuitContext, Outcome, Verdict } from './classify/outcome';

export { CircuitBroken } from './decorators/circuit-broken';
export type { CircuitBrokenDecorator, CircuitBrokenOptions } from './decorators/decorator-types';
export { currentSignal } from './decorators/method-call';

export { BrokenCircuitError, IsolatedCircuitError } from './errors/broken-circuit-error';
export { CircuitOptionsError } from './errors/circuit-options-error';
export { TimeoutError } from './errors/timeout-error';

export { $fetch, createFetch, fetch, ofetch } from './http/default-fetch';
export type * from './http/http-types';
export { ResilientFetchClient } from './http/resilient-fetch-client';

export type * from './options/circuit-options';
export * from './options/circuit-state-provider';
export * from './options/exponential-backoff';
export { ManualControl, type CircuitControl } from './options/manual-control';
export { defaults, type CircuitDefaults } from './options/settings';
export { validate } from './options/validate';

export type { CallTraits } from './parts/trait-source';
export type { OpenReason } from './policy/policy-status';

export { CircuitBreakerRegistry, defaultRegistry } from './registry/circuit-breaker-registry';
export type { RegistryOptions, SharedCircuitOptions } from './registry/circuit-breaker-registry';
export type { RegistrySnapshot, StoredCircuit } from './registry/registry-snapshot';

export type { Clock } from './support/clock';
export { ManualClock } from './support/manual-clock';

// The rest of ofetch's names, so that changing the import is enough.
export { AbortController, createFetchError, FetchError, Headers } from 'ofetch';
export type { $Fetch, CreateFetchOptions, Fetch, FetchContext, FetchHook } from 'ofetch';
export type { FetchHooks, FetchOptions, FetchRequest, FetchResponse, GlobalOptions } from 'ofetch';
export type { IFetchError, MappedResponseType, ResolvedFetchOptions, ResponseMap } from 'ofetch';
export type { ResponseType, SearchParameters } from 'ofetch';
