import { checkCall, SIGNAL, type ExecuteOptions } from '../call/call-options';
import { guardedCall } from '../call/guarded-call';
import { guardedStream, STREAM_RULES } from '../call/guarded-stream';
import type { StreamOptions, StreamSource } from '../call/guarded-stream';
import type { CircuitContext } from '../classify/outcome';
import { NO_LAYER } from '../options/caller-layer';
import { FunctionCall } from '../parts/trait-source';
import { rejectLater } from '../support/reject-later';
import { problemsIn, rejectProblems } from '../support/rules';
import type { CircuitGate } from './circuit-gate';
import type { Permit } from './permit';

const NO_OPTIONS = {};

/** The ways to send a call through a circuit, or to wait until one can be sent. */
export abstract class CallRunner {
  /** @internal */
  gate!: CircuitGate;

  /** Whether a call would be admitted now, unless it is one of a stopped part's. Asking takes nothing. */
  get available(): boolean {
    this.gate.look(true);
    return this.gate.untilAvailable() === 0;
  }

  /** Runs `fn` if the circuit admits it, and counts how it ends. Never throws: it rejects. */
  execute<Result, Fallback = never, Data = unknown>(
    fn: (context: CircuitContext<Data>) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback, Data>,
  ): Promise<Result | Fallback> {
    try {
      checkCall(fn, options);
    } catch (error) {
      return rejectLater(error);
    }
    return guardedCall(this.gate, NO_LAYER, fn, options ?? NO_OPTIONS);
  }

  /** `fn` behind `execute`, called with the wrapper's own arguments and `this`. */
  wrap<This, Args extends unknown[], Result, Fallback = never>(
    fn: (this: This, ...args: Args) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback>,
  ): (this: This, ...args: Args) => Promise<Result | Fallback> {
    checkCall(fn, options);
    const [fixed, id, label] = [{ ...options }, FunctionCall.newId(), fn.name || 'function'];
    const call = (self: This, args: Args): Promise<Result | Fallback> =>
      guardedCall(this.gate, NO_LAYER, () => fn.apply(self, args), {
        ...fixed,
        source: new FunctionCall(id, label, args),
      });
    return function (...args) {
      return call(this, args);
    };
  }

  /** Guards the async iterable that `fn` gives, from its first `next()` to its end. */
  stream<Item, Data = unknown>(
    fn: StreamSource<Item, Data>,
    options?: StreamOptions<Item, Data>,
  ): AsyncGenerator<Item, void, undefined> {
    checkCall(fn, options, STREAM_RULES);
    return guardedStream(this.gate, NO_LAYER, fn, { ...options });
  }

  /**
   * A permit for a call that is neither a promise nor an iterable. Settle it when the call ends.
   *
   * @throws BrokenCircuitError if the circuit refuses.
   */
  acquire(): Permit {
    const permit = this.gate.acquire();
    if (permit instanceof Error) throw permit;
    return permit;
  }

  /** Resolves when a call would be admitted. An abort rejects it with the signal's reason. */
  async whenAvailable(options: { signal?: AbortSignal } = NO_OPTIONS): Promise<void> {
    rejectProblems(problemsIn(options, { signal: SIGNAL }));
    if (options.signal?.aborted) throw options.signal.reason;
    while (!this.available) await this.gate.wait(() => this.gate.untilAvailable(), options.signal);
  }
}
