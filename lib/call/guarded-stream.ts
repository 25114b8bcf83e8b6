import type { Judgement } from '../classify/judgement';
import { markEnding } from '../classify/marked-ending';
import type { CircuitContext, Outcome } from '../classify/outcome';
import { isObject } from '../errors/find-cause';
import type { CallerLayer } from '../options/caller-layer';
import { DURATION } from '../support/rules';
import { CALL_RULES, type ExecuteOptions } from './call-options';
import { CallSignal } from './call-signal';
import type { Gate, TaskPermit } from './gate';
import { paceRefusal } from './refusal-pace';

/** What `stream()` takes. */
export interface StreamOptions<Item = never, Data = unknown> extends Pick<
  ExecuteOptions<never, Data>,
  'data' | 'traits'
> {
  /** The caller's cancellation. It closes the source, and the reader gets its reason. */
  signal?: AbortSignal;
  /** The milliseconds that the first item may take. Then the stream ends in a `TimeoutError`. */
  timeout?: number;
  /** The milliseconds that the reader may have to wait for each later item. */
  idleTimeout?: number;
  /** Gives the items of a stream that was refused, or that failed before its first item. */
  fallback?: (error: unknown) => Items<Item> | PromiseLike<Items<Item>>;
}

/** A string is iterable too, but whoever gives one means a single item. */
type Items<Item> = AsyncIterable<Item> | (Iterable<Item> & object);

/** Gives the async iterable to guard, or a promise of it. */
export type StreamSource<Item, Data> = (
  context: CircuitContext<Data>,
) => AsyncIterable<Item> | PromiseLike<AsyncIterable<Item>>;

type Step<Item> = Promise<IteratorResult<Item, void>>;

export const STREAM_RULES = { ...CALL_RULES, idleTimeout: DURATION };

/** A signal that outlives a stream would keep it for good, if its reader just drops it. Not every runtime tells. */
const dropped =
  typeof FinalizationRegistry === 'function'
    ? new FinalizationRegistry<CallSignal>((own) => {
        own.abort(readerLeft());
      })
    : undefined;

/** Runs an async iterable behind a circuit. It is answered by its first item, and ends with its last. */
export async function* guardedStream<Item, Data>(
  gate: Gate<TaskPermit>,
  layer: CallerLayer,
  source: StreamSource<Item, Data>,
  options: StreamOptions<Item, Data>,
): AsyncGenerator<Item, void, undefined> {
  const { signal, fallback, data } = options;
  if (signal?.aborted) throw signal.reason;
  const own = new CallSignal();
  const context = { name: gate.name, signal: own.signal, data };
  const permit = await gate.admit(context, layer, options);
  let call: StreamCall<Item> | undefined;
  try {
    if (permit instanceof Error) {
      await paceRefusal();
      throw permit;
    }
    call = new StreamCall(permit, own, () => source(context), options);
    return yield* call;
  } catch (error) {
    if (!fallback || call?.allowsFallback === false) throw error;
    return yield* checkedItems(await fallback(error));
  }
}

function checkedItems<Item>(items: Items<Item>): AsyncIterable<Item, void> | Iterable<Item, void> {
  if (isObject(items) && (Symbol.asyncIterator in items || Symbol.iterator in items)) return items;
  throw new TypeError("A stream's fallback must give an iterable of items, such as an array");
}

function readerLeft(): Error {
  return Object.assign(new Error('The reader left'), { name: 'AbortError' });
}

/** An admitted stream. It passes the reader's moves on to the source, and settles the permit. */
class StreamCall<Item> implements AsyncIterable<Item, void> {
  readonly #permit: TaskPermit;
  readonly #own: CallSignal;
  readonly #open: () => AsyncIterable<Item> | PromiseLike<AsyncIterable<Item>>;
  readonly #options: StreamOptions<Item>;
  #iterator: AsyncIterator<Item, void> | undefined;
  /** The result that is judged is the iterable. Items are data, even one that looks like a response. */
  #head: Outcome | undefined;
  #hasItems = false;
  #ending: Judgement | undefined;
  /** Rejects the latest step, so that a source which ignores its signal holds nobody up. */
  #interrupt: ((reason: unknown) => void) | undefined;

  constructor(
    permit: TaskPermit,
    own: CallSignal,
    open: () => AsyncIterable<Item> | PromiseLike<AsyncIterable<Item>>,
    options: StreamOptions<Item>,
  ) {
    this.#permit = permit;
    this.#own = own;
    this.#open = open;
    this.#options = options;
    // Before the source can listen: some SDKs end quietly on an abort, as if the answer were whole.
    own.signal.addEventListener('abort', () => {
      this.#fail(own.reason);
      this.#interrupt?.(own.reason);
      this.#close();
    });
    if (options.signal) own.follow(options.signal);
  }

  /** A reader that has had part of one answer must not be given another. */
  get allowsFallback(): boolean {
    return !this.#hasItems && !!this.#ending?.allowsFallback;
  }

  /** Only the reader holds this iterator, so it is collected with the reader's generator. */
  [Symbol.asyncIterator](): AsyncIterator<Item, void> {
    const iterator = {
      next: this.#next.bind(this),
      return: this.#return.bind(this),
      throw: this.#throw.bind(this),
    };
    if (this.#options.signal) dropped?.register(iterator, this.#own, this);
    return iterator;
  }

  #next(value?: unknown): Step<Item> {
    return this.#step(() => this.#iterator?.next(value) ?? this.#begin());
  }

  async #return(value?: undefined): Step<Item> {
    this.#fail(readerLeft());
    const last = this.#own.signal.aborted ? undefined : this.#iterator?.return?.(value);
    return last ?? { done: true, value };
  }

  /** An error that the reader throws in says nothing about the dependency, even if it comes back out. */
  #throw(error: unknown): Step<Item> {
    return this.#step(async () => {
      try {
        if (this.#iterator?.throw) return await this.#iterator.throw(error);
        this.#close();
        throw error;
      } catch (thrown) {
        if (thrown === error) this.#fail(readerLeft());
        throw thrown;
      }
    });
  }

  async #begin(): Step<Item> {
    const result = await this.#open();
    const iterate = (result as Partial<AsyncIterable<Item>> | undefined)?.[Symbol.asyncIterator];
    if (!iterate) {
      const error = new TypeError("A stream's function must give an async iterable");
      markEnding(error, 'never-asked');
      throw error;
    }
    this.#head = { type: 'result', result };
    this.#iterator = iterate.call(result);
    if (!this.#own.signal.aborted) return this.#iterator.next();
    this.#close();
    throw this.#own.reason;
  }

  async #step(move: () => Step<Item>): Step<Item> {
    const [own, { timeout, idleTimeout }] = [this.#own, this.#options];
    const ms = this.#hasItems ? idleTimeout : timeout;
    try {
      if (own.signal.aborted) throw own.reason;
      if (ms) own.expireAfter(ms);
      const step = await new Promise<IteratorResult<Item, void>>((resolve, reject) => {
        this.#interrupt = reject;
        Promise.resolve(move()).then(resolve, reject);
      });
      own.clearDeadline();
      if (this.#head && step.done) this.#end(this.#head);
      else if (this.#head && !this.#hasItems) this.#permit.beginStream(this.#head);
      this.#hasItems = true;
      return step;
    } catch (error) {
      this.#fail(error);
      throw error;
    }
  }

  #fail(error: unknown): void {
    this.#end({ type: 'error', error });
  }

  #end(outcome: Outcome): void {
    this.#own.dispose();
    dropped?.unregister(this);
    this.#ending ??= this.#permit.end(outcome);
  }

  /** Not awaited, since a source that hangs may hang here too. The reader gets the first error only. */
  #close(): void {
    (async () => this.#iterator?.return?.())().catch(() => undefined);
  }
}
