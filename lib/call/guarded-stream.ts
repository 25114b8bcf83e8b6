import type { CircuitContext, Outcome } from '../classify/outcome';
import type { CallerLayer } from '../options/caller-layer';
import { CALL_RULES, type ExecuteOptions } from './call-options';
import type { Gate } from './gate';

/** What `stream()` takes. */
export type StreamOptions<Item = never, Data = unknown> = Pick<
  ExecuteOptions<Item, Data>,
  'signal' | 'data'
>;

/** Gives the async iterable to guard, or a promise of it. */
export type StreamSource<Item, Data> = (
  context: CircuitContext<Data>,
) => AsyncIterable<Item> | PromiseLike<AsyncIterable<Item>>;

export const STREAM_RULES = CALL_RULES;

/** Runs an async iterable behind a circuit. It is answered by its first item, and ends with its last. */
export async function* guardedStream<Item, Data>(
  gate: Gate,
  layer: CallerLayer,
  source: StreamSource<Item, Data>,
  options: StreamOptions<Item, Data>,
): AsyncGenerator<Item, void, undefined> {
  const { signal, data } = options;
  signal?.throwIfAborted();
  const context = { name: gate.name, signal, data };
  const permit = await gate.admit(context, layer, options);
  if (permit instanceof Error) throw permit;
  let head: Outcome | undefined;
  try {
    for await (const item of await source(context)) {
      if (!head) permit.beginStream((head = { type: 'result', result: item }));
      yield item;
    }
    permit.end(head ?? { type: 'result', result: undefined });
  } catch (error) {
    permit.end({ type: 'error', error });
    throw error;
  } finally {
    permit.end({ type: 'error', error: new DOMException('The reader left', 'AbortError') });
  }
}
