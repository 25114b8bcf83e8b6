// The way of every call through its circuit: it is admitted, runs, settles its permit, and may fall back.
import type { CircuitContext } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { rejection, rejectLater } from '../support/reject-later';
import { unlessThrown } from '../support/unless-thrown';
import type { ExecuteOptions } from './call-options';
import type { Admission, CallTerms, Gate, TaskPermit } from './gate';
import { paceRefusal } from './refusal-pace';
import { TimedContext } from './timed-context';

export type Task<Result, Data> = (context: CircuitContext<Data>) => Result | PromiseLike<Result>;

/** What gives the result of a call that was refused or has failed, if the call has it. */
export type FallbackOf<Fallback> = ExecuteOptions<Fallback>['fallback'];

/** Starts `run` once the circuit has admitted the call. A refusal rejects, or goes to the fallback. */
export function whenAdmitted<Permit extends TaskPermit, Result, Fallback = never>(
  admission: Admission<Permit> | Promise<Admission<Permit>>,
  run: (permit: Permit) => Promise<Result>,
  fallback?: FallbackOf<Fallback>,
): Promise<Result | Fallback> {
  // Not `instanceof Promise`: the global may be another class than that of an `async` function.
  if ('then' in admission) return admission.then((it) => whenAdmitted(it, run, fallback));
  if (!(admission instanceof Error)) return run(admission);
  const refuse = (): Promise<Fallback> =>
    fallback ? attempt(fallback, admission) : rejectLater(admission);
  return paceRefusal()?.then(refuse) ?? refuse();
}

/** What the caller gets for a call that ended in `error`: the fallback's result, if that is allowed. */
export function recover<Fallback>(
  error: unknown,
  allowsFallback: boolean,
  fallback: FallbackOf<Fallback>,
): PromiseLike<Fallback> {
  return fallback && allowsFallback ? attempt(fallback, error) : rejection(error);
}

/** Runs a function behind a circuit. `check` may find an error in its result, and the call then ends in that. */
export function guardedCall<Result, Fallback, Data>(
  gate: Gate<TaskPermit>,
  layer: CallerLayer,
  task: Task<Result, Data>,
  options: ExecuteOptions<Fallback, Data> & CallTerms,
  check?: (result: unknown) => Error | undefined,
): Promise<Result | Fallback> {
  const { signal, timeout, fallback, data } = options;
  if (signal?.aborted) return rejectLater(signal.reason);
  const timed = timeout ? new TimedContext(gate.name, data, timeout, signal) : undefined;
  const context = timed ?? { name: gate.name, signal, data };

  const run = (permit: TaskPermit): Promise<Result | Fallback> => {
    const fail = (error: unknown): PromiseLike<Fallback> =>
      recover(error, permit.end({ type: 'error', error }).allowsFallback, fallback);
    const running = attempt(task, context);
    return (timed?.race(running) ?? running).then<Result | Fallback, Fallback>((result) => {
      const error = check && unlessThrown(() => check(result));
      if (error) return fail(error);
      permit.end({ type: 'result', result });
      return result;
    }, fail);
  };
  return whenAdmitted(gate.admit(context, layer, options), run, fallback);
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
