import type { CircuitContext } from '../classify/outcome';
import { NO_LAYER } from '../options/settings';
import { functionTraits } from '../parts/trait-source';
import { attempt } from '../support/reject-later';
import { checkCall, STREAM_RULES, type ExecuteOptions, type StreamOptions } from './call-options';
import { guardedCall, type Gate } from './guarded-call';
import { guardedStream, type StreamSource } from './guarded-stream';

/** The ways to send a function through a circuit. */
export abstract class CallRunner {
  /** @internal */
  abstract get gate(): Gate;

  /** Runs `fn` if the circuit admits it, and counts how it ends. Never throws: it rejects. */
  execute<Result, Fallback = never, Data = unknown>(
    fn: (context: CircuitContext<Data>) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback, Data>,
  ): Promise<Result | Fallback> {
    return attempt(() => {
      checkCall(fn, options);
      return guardedCall(this.gate, NO_LAYER, fn, options ?? {});
    });
  }

  /** `fn` behind `execute`, called with the wrapper's own arguments and `this`. */
  wrap<This, Args extends unknown[], Result, Fallback = never>(
    fn: (this: This, ...args: Args) => Result | PromiseLike<Result>,
    options?: ExecuteOptions<Fallback>,
  ): (this: This, ...args: Args) => Promise<Result | Fallback> {
    checkCall(fn, options);
    const [gate, fixed] = [this.gate, { ...options }];
    const sourceOf = functionTraits(fn.name || 'function');
    return function (...args) {
      const terms = { source: sourceOf(args), ...fixed };
      return guardedCall(gate, NO_LAYER, () => fn.apply(this, args), terms);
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
}
