// The way of every call through its circuit: it is admitted, runs, is judged, and may fall back.
import type { CircuitContext } from '../classify/outcome';
import type { BrokenCircuitError } from '../errors/broken-circuit-error';
import type { CallerLayer } from '../options/settings';
import type { CallTerms } from '../parts/trait-source';
import { attempt, rejection, rejectLater } from '../support/reject-later';
import type { Call } from './call';
import type { ExecuteOptions } from './call-options';
import { CallSignal } from './call-signal';
import { paceRefusal } from './refusal-pace';

export type Task<Result, Data> = (context: CircuitContext<Data>) => Result | PromiseLike<Result>;

/** What a function or a stream needs of the call that its circuit has admitted. */
export type Admitted = Pick<Call, 'beginStream' | 'end'>;

/** A call or its refusal. It is a promise only while the call waits for a probe's verdict. */
export type Admission<C = Call> = OrRefusal<C> | Promise<OrRefusal<C>>;
export type OrRefusal<C = Call> = C | BrokenCircuitError;

/** A circuit, as a function or a stream sees it. */
export interface Gate {
  readonly name: string;
  admit(context: CircuitContext, layer: CallerLayer, terms: CallTerms): Admission<Admitted>;
}

type Fallback<Result> = ExecuteOptions<Result>['fallback'];

/** Starts `run` once the circuit has admitted the call. A refusal rejects, or goes to the fallback. */
export function whenAdmitted<C extends Admitted, Result>(
  admission: Admission<C>,
  run: (call: C) => Promise<Result>,
  fallback?: Fallback<Result>,
): Promise<Result> {
  // Not `instanceof Promise`: the global may be another class than that of an `async` function.
  if ('then' in admission) return admission.then((it) => whenAdmitted(it, run, fallback));
  if (!(admission instanceof Error)) return run(admission);
  const refuse = (): Promise<Result> => attempt(() => (fallback ?? rejection)(admission));
  return paceRefusal()?.then(refuse) ?? refuse();
}

/** Runs a function behind a circuit. `check` may find an error in its result, and the call then ends in that. */
export function guardedCall<Result, Other, Data>(
  gate: Gate,
  layer: CallerLayer,
  task: Task<Result, Data>,
  options: ExecuteOptions<Other, Data> & CallTerms,
  check?: (result: unknown) => Error | undefined,
): Promise<Result | Other> {
  const { signal, timeout, fallback, data } = options;
  if (signal?.aborted) return rejectLater(signal.reason);
  const own = timeout ? new CallSignal() : undefined;
  const context = own ? lazyContext(gate.name, own, data) : { name: gate.name, signal, data };

  const run = (call: Admitted): Promise<Result | Other> => {
    const fail = (error: unknown): Other | PromiseLike<Other> => {
      own?.dispose();
      const { allowsFallback } = call.end({ type: 'error', error });
      return allowsFallback && fallback ? fallback(error) : rejection(error);
    };
    const running = attempt(() => task(context));
    return (own ? race(running, own, options) : running).then<Result | Other, Other>((result) => {
      const error = check?.(result);
      if (error) return fail(error);
      own?.dispose();
      call.end({ type: 'result', result });
      return result;
    }, fail);
  };
  return whenAdmitted(gate.admit(context, layer, options), run, fallback);
}

const READ_SIGNAL = Symbol('signal');
/** The getter of every context's `signal`. One for each would make V8 keep them as dictionaries, which is slow. */
function get(this: Record<symbol, () => AbortSignal>): AbortSignal {
  return this[READ_SIGNAL]();
}

/** The signal is made only if someone asks for it. It is an own property, so that a spread keeps it. */
function lazyContext<Data>(name: string, own: CallSignal, data?: Data): CircuitContext<Data> {
  const context = Object.defineProperty({ name, data }, READ_SIGNAL, { value: () => own.signal });
  return Object.defineProperty(context, 'signal', { get, enumerable: true, configurable: true });
}

/** Ends as `running` does, or in a `TimeoutError` even if the function ignores its signal. */
function race<T>(running: Promise<T>, own: CallSignal, terms: CallTerms): Promise<T> {
  own.follow(terms.signal);
  return new Promise<T>((resolve, reject) => {
    own.expireAfter(terms.timeout, reject);
    running.then(resolve, reject);
  });
}
