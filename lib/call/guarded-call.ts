import type { Judgement } from '../classify/judgement';
import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { rejection, rejectLater } from '../support/reject-later';
import type { ExecuteOptions } from './call-options';
import type { Admission, CallPermit, CallTraits, Gate } from './gate';
import { TimedContext } from './timed-context';

export type Task<Result, Data> = (context: CircuitContext<Data>) => Result | PromiseLike<Result>;

/** What gives the result of a call that was refused or has failed, if the call has it. */
export type FallbackOf<Fallback> = ExecuteOptions<Fallback>['fallback'];

/** The way of every call through its circuit: it is admitted, runs, is settled, and may fall back. */
export class GuardedCall {
  protected permit: CallPermit | undefined;
  protected judgement: Judgement | undefined;

  /** Starts `task` once the circuit has admitted it. A refusal rejects, or goes to the fallback. */
  run<Result, Fallback = never>(
    gate: Gate,
    layer: CallerLayer,
    context: CircuitContext,
    options: CallTraits & { readonly fallback?: FallbackOf<Fallback> },
    task: () => Promise<Result>,
  ): Promise<Result | Fallback> {
    const proceed = (admission: Admission): Promise<Result | Fallback> => {
      if (admission instanceof Error) {
        return options.fallback ? attempt(options.fallback, admission) : rejectLater(admission);
      }
      this.permit = admission;
      return task();
    };
    const admission = gate.admit(context, layer, options);
    return admission instanceof Promise ? admission.then(proceed) : proceed(admission);
  }

  /** Counts the call. Only the first outcome is judged. */
  settle(outcome: Outcome): void {
    this.judgement ??= this.permit?.end(outcome);
  }

  /** What the caller gets for a settled call that threw: the fallback's result, if that applies. */
  recover<Fallback>(error: unknown, fallback: FallbackOf<Fallback>): PromiseLike<Fallback> {
    return fallback && this.allowsFallback(error) ? attempt(fallback, error) : rejection(error);
  }

  protected allowsFallback(_error: unknown): boolean {
    return this.judgement?.allowsFallback === true;
  }
}

/** Runs a function behind a circuit. `check` may find an error in its result, and the call then ends in that. */
export function guardedCall<Result, Fallback, Data>(
  gate: Gate,
  layer: CallerLayer,
  task: Task<Result, Data>,
  options: ExecuteOptions<Fallback, Data>,
  check?: (result: unknown) => Error | undefined,
): Promise<Result | Fallback> {
  const { signal, timeout, fallback, data } = options;
  if (signal?.aborted) return rejectLater(signal.reason);
  const timed = timeout ? new TimedContext(gate.name, data, timeout, signal) : undefined;
  const context = timed ?? { name: gate.name, signal, data };
  const call = new GuardedCall();

  return call.run<Result | Fallback, Fallback>(gate, layer, context, options, () => {
    const fail = (error: unknown): PromiseLike<Fallback> => {
      call.settle({ type: 'error', error });
      return call.recover(error, fallback);
    };
    const running = attempt(task, context);
    return (timed?.race(running) ?? running).then<Result | Fallback, Fallback>((result) => {
      const error = check?.(result);
      if (error) return fail(error);
      call.settle({ type: 'result', result });
      return result;
    }, fail);
  });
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
