import type { CircuitContext, Verdict } from '../classify/outcome';
import { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CallerLayer } from '../options/caller-layer';
import { rejection, rejectLater } from '../support/reject-later';
import type { StateMachine } from './state-machine';
import { TimedContext } from './timed-context';

/** What `execute()` and `wrap()` take. */
export interface ExecuteOptions<Fallback = never, Data = unknown> {
  /** The caller's cancellation. If it has aborted already, the call rejects with its reason. */
  signal?: AbortSignal;
  /** After this many milliseconds, abort `context.signal` and reject with a `TimeoutError`. */
  timeout?: number;
  /** Gives the result of a call that ended in a failure or a refusal. */
  fallback?: (error: unknown) => Fallback | PromiseLike<Fallback>;
  /** Anything that callbacks and listeners should find in `context.data`. */
  data?: Data;
}

export type Task<Result, Data> = (context: CircuitContext<Data>) => Result | PromiseLike<Result>;

/** Runs a function behind a circuit: admit, run, classify, settle. */
export function guardedCall<Result, Fallback, Data>(
  machine: StateMachine,
  caller: CallerLayer | undefined,
  task: Task<Result, Data>,
  { signal, timeout, fallback, data }: ExecuteOptions<Fallback, Data>,
): Promise<Result | Fallback> {
  if (signal?.aborted) return rejectLater(signal.reason);
  const timed = timeout ? new TimedContext(machine.name, data, timeout, signal) : undefined;
  const context = timed ?? { name: machine.name, signal, data };
  const permit = machine.admit(context, caller, true);
  if (permit instanceof Error) return fallback ? attempt(fallback, permit) : rejectLater(permit);

  const running = attempt(task, context);
  return (timed?.race(running) ?? running).then(
    (result) => {
      permit.settle({ type: 'result', result });
      return result;
    },
    (error: unknown) => recover(error, permit.settle({ type: 'error', error }), fallback),
  );
}

/** What a `then` handler returns for a call that ended in `error`: the fallback, if one applies. */
export function recover<Fallback>(
  error: unknown,
  verdict: Verdict,
  fallback: ExecuteOptions<Fallback>['fallback'],
): PromiseLike<Fallback> {
  const applies = fallback && (verdict === 'failure' || BrokenCircuitError.find(error));
  return applies ? attempt(fallback, error) : rejection(error);
}

/** A function's result or error as a promise, without the extra turns of an `async` function. */
function attempt<Arg, Result>(
  fn: (arg: Arg) => Result | PromiseLike<Result>,
  arg: Arg,
): Promise<Result> {
  try {
    return Promise.resolve(fn(arg));
  } catch (error) {
    return rejectLater(error);
  }
}
