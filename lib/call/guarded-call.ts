import type { Judgement } from '../classify/judgement';
import type { CircuitContext } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { rejection, rejectLater } from '../support/reject-later';
import type { ExecuteOptions } from './call-options';
import type { Admission, Gate } from './gate';
import { TimedContext } from './timed-context';

export type Task<Result, Data> = (context: CircuitContext<Data>) => Result | PromiseLike<Result>;

/** Runs a function behind a circuit: admit, run, classify, settle. */
export function guardedCall<Result, Fallback, Data>(
  gate: Gate,
  layer: CallerLayer,
  task: Task<Result, Data>,
  options: ExecuteOptions<Fallback, Data>,
): Promise<Result | Fallback> {
  const { signal, timeout, fallback, data } = options;
  if (signal?.aborted) return rejectLater(signal.reason);
  const timed = timeout ? new TimedContext(gate.name, data, timeout, signal) : undefined;
  const context = timed ?? { name: gate.name, signal, data };

  const run = (permit: Admission): Promise<Result | Fallback> => {
    if (permit instanceof Error) return fallback ? attempt(fallback, permit) : rejectLater(permit);
    const running = attempt(task, context);
    return (timed?.race(running) ?? running).then(
      (result) => {
        permit.end({ type: 'result', result });
        return result;
      },
      (error: unknown) => recover(error, permit.end({ type: 'error', error }), fallback),
    );
  };
  const admission = gate.admit(context, layer, options);
  return admission instanceof Promise ? admission.then(run) : run(admission);
}

/** What a `then` handler returns for a call that ended in `error`: the fallback, if one applies. */
export function recover<Fallback>(
  error: unknown,
  { allowsFallback }: Pick<Judgement, 'allowsFallback'>,
  fallback: ExecuteOptions<Fallback>['fallback'],
): PromiseLike<Fallback> {
  return fallback && allowsFallback ? attempt(fallback, error) : rejection(error);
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
