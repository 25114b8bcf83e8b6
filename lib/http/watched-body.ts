import { startDeadline } from '../call/deadline';
import { field } from '../errors/find-cause';
import { TimeoutError } from '../errors/timeout-error';
import type { BodyWatch } from './body-watch';

/** The methods of a response that read its whole body. */
export const READERS = ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text'] as const;
type Reader = (typeof READERS)[number];

/** The body of one response or clone, which reports to their watch as it is read. */
export class WatchedBody {
  readonly watch: BodyWatch;
  readonly #response: Response;
  /** The response's own prototype, which has the members that are overridden. */
  readonly #base: Response;
  #stream: ReadableStream | undefined;
  /** Taken at the first read, so that the runtime can still drop a body that nobody reads. */
  #reader: ReadableStreamDefaultReader | undefined;
  #isCancelled = false;
  #isBeingRead = false;

  constructor(watch: BodyWatch, response: Response, base: Response) {
    this.watch = watch;
    this.#response = response;
    this.#base = base;
  }

  get stream(): ReadableStream {
    return this.#stream ?? (this.#isSpent ? this.#source : (this.#stream = this.#relay()));
  }

  /** A read of the whole body uses it at once, though the source is first asked a moment later. */
  get isUsed(): boolean {
    return this.#isBeingRead || Reflect.get(this.#base, 'bodyUsed', this.#response);
  }

  clone(): Response {
    if (this.#stream?.locked) throw new TypeError('Response.clone: Body has already been consumed');
    const clone = this.#base.clone.call(this.#response);
    this.watch.add(clone);
    return clone;
  }

  async readAll(name: Reader): Promise<unknown> {
    const [response, watch] = [this.#response, this.watch];
    // Only the stream shows pauses, and tells a broken form from a broken connection.
    if (this.#stream || watch.idleTimeout || this.#isSpent || name === 'formData') {
      const whole = new Response(this.stream, { headers: response.headers });
      this.#isBeingRead = true;
      return whole[name]();
    }
    watch.reading();
    try {
      const content: unknown = await this.#base[name].call(response);
      watch.ended('whole');
      return content;
    } catch (error) {
      watch.ended(field(error, 'name') === 'SyntaxError' ? 'whole' : { error });
      throw error;
    }
  }

  /** It changes when the response is cloned. */
  get #source(): ReadableStream {
    return Reflect.get(this.#base, 'body', this.#response) as ReadableStream;
  }

  get #isSpent(): boolean {
    return this.#response.bodyUsed || this.#source.locked;
  }

  /** A stream of the source's kind that asks it for a chunk only when its own reader does. */
  #relay(): ReadableStream {
    const relay: UnderlyingDefaultSource = {
      type: isByteStream(this.#source) ? ('bytes' as never) : undefined,
      pull: (controller) => this.#pull(controller),
      cancel: (reason) => {
        this.watch.cancelled();
        this.#isCancelled = true;
        return (this.#reader ?? this.#source).cancel(reason);
      },
    };
    return new ReadableStream(relay, { highWaterMark: 0 });
  }

  async #pull(controller: ReadableStreamDefaultController): Promise<void> {
    const { watch } = this;
    const reader = (this.#reader ??= this.#beginReading(controller));
    const timer =
      watch.idleTimeout &&
      startDeadline(watch.idleTimeout, idleError, (error) => {
        this.#break(controller, error);
      });
    try {
      const chunk = await reader.read();
      if (this.#isCancelled) return;
      if (!chunk.done) {
        controller.enqueue(chunk.value);
        return;
      }
      controller.close();
      (controller as Partial<ReadableByteStreamController>).byobRequest?.respond(0);
    } finally {
      clearTimeout(timer);
    }
  }

  #beginReading(controller: ReadableStreamDefaultController): ReadableStreamDefaultReader {
    const reader = this.#source.getReader();
    reader.closed.then(
      () => {
        if (!this.#isCancelled) this.watch.ended('whole');
      },
      (error: unknown) => {
        this.#break(controller, error);
      },
    );
    this.watch.reading();
    return reader;
  }

  #break(controller: ReadableStreamDefaultController, error: unknown): void {
    this.#isCancelled = true;
    this.watch.ended({ error });
    controller.error(error);
    this.#reader?.cancel(error).catch(() => undefined);
  }
}

function idleError(): TimeoutError {
  return new TimeoutError('The body sent nothing for longer than idleTimeout');
}

/** Only a byte stream has BYOB readers. It also takes its chunks' buffers, which others' may not give. */
function isByteStream(stream: ReadableStream): boolean {
  try {
    stream.getReader({ mode: 'byob' }).releaseLock();
    return true;
  } catch {
    return false;
  }
}
