import { abortError, misuse } from '../classify/finding';
import type { Judgement, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/settings';
import { attempt } from '../support/reject-later';
import { isObject, unlessThrown } from '../support/values';
import type { StreamOptions } from './call-options';
import { CallSignal } from './call-signal';
import type { Admitted, Gate, Task } from './guarded-call';
import { paceRefusal } from './refusal-pace';

/** Gives the async iterable to guard, or a promise of it. */
export type StreamSource<Item, Data> = Task<AsyncIterable<Item>, Data>;

type Step<Item> = Promise<IteratorResult<Item, void>>;

const abandon = (own: CallSignal): void => own.abort(abortError());
/** A signal that outlives a stream would keep it for good, if its reader just drops it. Not every runtime tells. */
const dropped = unlessThrown(() => new FinalizationRegistry(abandon));

/** Runs an async iterable behind a circuit. It is answered by its first item, and ends with its last. */
export async function* guardedStream<Item, Data>(
  gate: Gate,
  layer: CallerLayer,
  source: StreamSource<Item, Data>,
  options: StreamOptions<Item, Data>,
): AsyncGenerator<Item, void, undefined> {
  const { signal, fallback, data } = options;
  if (signal?.aborted) throw signal.reason;
  const own = new CallSignal();
  const context = { name: gate.name, signal: own.signal, data };
  const call = await gate.admit(context, layer, options);
  let stream: GuardedStream<Item> | undefined;
  try {
    if (call instanceof Error) {
      await paceRefusal();
      throw call;
    }
    return yield* (stream = new GuardedStream(call, own, () => source(context), options));
  } catch (error) {
    if (!fallback || stream?.allowsFallback === false) throw error;
    return yield* checkedItems<Item>(await fallback(error));
  }
}

function checkedItems<Item>(items: unknown): AsyncIterable<Item, void> {
  const it = isObject(items) ? items : {};
  if (Symbol.asyncIterator in it || Symbol.iterator in it) return items as never;
  throw new TypeError("A stream's fallback must give an iterable of items, such as an array");
}

/** An admitted stream. It passes the reader's moves on to the source, and ends the call. */
class GuardedStream<Item> implements AsyncIterable<Item, void> {
  #iterator: AsyncIterator<Item, void> | undefined;
  /** The result that is judged is the iterable. Items are data, even one that looks like a response. */
  #head!: Outcome;
  #hasItems = false;
  #ending: Judgement | undefined;
  /** Rejects the latest step, so that a source which ignores its signal holds nobody up. */
  #interrupt: ((reason: unknown) => void) | undefined;

  constructor(
    private readonly call: Admitted,
    private readonly own: CallSignal,
    private readonly open: () => AsyncIterable<Item> | PromiseLike<AsyncIterable<Item>>,
    private readonly options: StreamOptions<Item>,
  ) {
    // Before the source can listen: some SDKs end quietly on an abort, as if the answer were whole.
    own.signal.addEventListener('abort', () => {
      this.#end({ type: 'error', error: own.reason });
      this.#interrupt?.(own.reason);
      this.#close();
    });
    own.follow(options.signal);
  }

  /** A reader that has had part of one answer must not be given another. */
  get allowsFallback(): boolean {
    return !this.#hasItems && !!this.#ending?.allowsFallback;
  }

  /** Only the reader holds this iterator, so it is collected with the reader's generator. */
  [Symbol.asyncIterator](): AsyncIterator<Item, void> {
    const iterator: AsyncIterator<Item, void> = {
      next: (value: unknown) => this.#step(() => this.#iterator?.next(value) ?? this.#begin()),
      throw: (error: unknown) => this.#step(() => this.#throw(error)),
      return: async (value?: undefined) => {
        this.#end({ type: 'error', error: abortError() });
        const last = this.own.signal.aborted ? undefined : this.#iterator?.return?.(value);
        return last ?? { done: true, value };
      },
    };
    if (this.options.signal) dropped?.register(iterator, this.own, this);
    return iterator;
  }

  /** An error that the reader throws in says nothing about the dependency, even if it comes back out. */
  async #throw(error: unknown): Step<Item> {
    try {
      if (this.#iterator?.throw) return await this.#iterator.throw(error);
      this.#close();
      throw error;
    } catch (thrown) {
      if (thrown === error) this.#end({ type: 'error', error: abortError() });
      throw thrown;
    }
  }

  async #begin(): Step<Item> {
    const result = (await this.open()) as Partial<AsyncIterable<Item>> | undefined;
    this.#head = { type: 'result', result };
    this.#iterator = result?.[Symbol.asyncIterator]?.();
    if (!this.#iterator) throw misuse("A stream's function must give an async iterable");
    if (!this.own.signal.aborted) return this.#iterator.next();
    this.#close();
    throw this.own.reason;
  }

  async #step(move: () => Step<Item>): Step<Item> {
    const { own, options } = this;
    try {
      if (own.signal.aborted) throw own.reason;
      own.expireAfter(this.#hasItems ? options.idleTimeout : options.timeout);
      const step = await new Promise<IteratorResult<Item, void>>((resolve, reject) => {
        this.#interrupt = reject;
        Promise.resolve(move()).then(resolve, reject);
      });
      own.expireAfter(undefined);
      if (step.done) this.#end(this.#head);
      else if (!this.#hasItems) this.call.beginStream(this.#head);
      this.#hasItems = true;
      return step;
    } catch (error) {
      this.#end({ type: 'error', error });
      throw error;
    }
  }

  #end(outcome: Outcome): void {
    this.own.dispose();
    dropped?.unregister(this);
    this.#ending ??= this.call.end(outcome);
  }

  /** Not awaited, since a source that hangs may hang here too. The reader gets the first error only. */
  #close(): void {
    attempt(() => this.#iterator?.return?.()).catch(() => undefined);
  }
}
