/** How a call ended. For HTTP any response is a `result`, whatever its status. */
export type Outcome = { type: 'result'; result: unknown } | { type: 'error'; error: unknown };

/** What an outcome says about the dependency: it is well, it is failing, or nothing. */
export type Verdict = 'success' | 'failure' | 'ignore';

/** The call that an outcome, callback or event is about. */
export interface CircuitContext<Data = unknown> {
  /** The circuit's name. */
  name: string;
  /** Aborts when the caller cancels or, under `execute`, when `timeout` runs out. */
  signal?: AbortSignal;
  /** What `execute` was given; `{ request, options }` for HTTP; `{ args }` for a method. */
  data?: Data;
}

/**
 * What happened to a call, whatever users' options make of it.
 *
 * - `answer`: the dependency answered, if only to say no.
 * - `trouble`: it is unwell, or the error is one that nothing recognises. `timeout`: it took too long.
 * - `cancellation`: the caller gave up.
 * - `never-asked`: the call was wrong, or was control flow. `refusal`: a circuit turned it back.
 * - `local-fault`: this process is the problem.
 */
export type Ending =
  'answer' | 'trouble' | 'timeout' | 'cancellation' | 'never-asked' | 'refusal' | 'local-fault';

/** All that a circuit needs to know of an outcome. */
export interface Judgement {
  readonly verdict: Verdict;
  readonly ending: Ending;
  /** Whether the call's fallback answers it, if it threw. */
  readonly allowsFallback?: boolean;
  /** The break in milliseconds that a failing dependency asked for, if any. */
  readonly askedBreak?: number;
  /** The HTTP status of a failure, if it has one. Any rate limit is 429. */
  readonly status?: number;
}

/** Shared, so that a healthy call allocates nothing. */
export const HEALTHY: Judgement = { verdict: 'success', ending: 'answer' };
