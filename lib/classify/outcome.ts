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
