import type { CircuitContext, Outcome, Verdict } from './outcome';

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
  readonly allowsFallback: boolean;
  /** The break in milliseconds that a failing dependency asked for, or 0. */
  readonly askedBreak: number;
  /** The HTTP status of a failure, if it has one. Any rate limit is 429. */
  readonly status?: number;
}

/** Shared, so that a healthy call allocates nothing. */
export const HEALTHY: Judgement = {
  verdict: 'success',
  ending: 'answer',
  allowsFallback: false,
  askedBreak: 0,
};

/** An error class, or a test of what was thrown. */
export type ErrorMatcher =
  (abstract new (...args: never[]) => unknown) | ((error: unknown) => boolean);

/** The options of a caller that have a say in a verdict. */
export interface JudgingOptions {
  readonly ignoreErrors: readonly ErrorMatcher[] | undefined;
  readonly shouldHandle:
    ((outcome: Outcome, context: CircuitContext) => boolean | 'ignore' | undefined) | undefined;
}

/** The call that an outcome belongs to. */
export interface JudgedCall {
  readonly context: CircuitContext;
  readonly settings: JudgingOptions;
  /** Tells the circuit's own refusal from that of another circuit with the same name. */
  readonly circuit: object;
  /** Takes what a user's function threw. */
  report(error: unknown): void;
}
