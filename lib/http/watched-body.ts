import { startDeadline } from '../call/call-signal';
import { rejection } from '../support/reject-later';
import { field, unlessThrown } from '../support/values';
import type { BodyWatch } from './body-watch';

/** The methods of a response that read its whole body. */
export const READERS = ['arrayBuffer', 'blob', 'bytes', 'formData', 'json', 'text'] as const;
type Reader = (typeof READERS)[number];

const IDLE = 'The body sent nothing for longer than idleTimeout';

/** Keeps a body, and so the signal that can abort it, for as long as the runtime's own stream is held. */
const unseen = new WeakMap<ReadableStream, WatchedBody>();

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
  #broken: { error: unknown } | undefined;

  constructor(watch: BodyWatch, response: Response, base: Response) {
    [this.watch, this.#response, this.#base] = [watch, response, base];
  }

  get stream(): ReadableStream {
    if (this.#stream || !this.#mayCarryLength) return this.#watchedStream;
    // Whoever only looks at the stream, and then reads the whole body, is still seen.
    void Promise.resolve().then(() => (this.#isBeingRead ? undefined : this.watch.ended('unseen')));
    this.watch.reading();
    unseen.set(this.#source, this);
    return this.#source;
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
      const whole = new Response(this.#watchedStream, { headers: response.headers });
      this.#isBeingRead = true;
      // Chromium reports any error of a script's stream as "Failed to fetch".
      return whole[name]().catch((error: unknown) => rejection((this.#broken ?? { error }).error));
    }
    this.#isBeingRead = true;
    watch.reading();
    try {
      const content: unknown = await this.#base[name].call(response);
      watch.ended('whole');
      return content;
    } catch (error) {
      const wasWhole = unlessThrown(() => field(error, 'name')) === 'SyntaxError';
      watch.ended(wasWhole ? 'whole' : { error });
      throw error;
    }
  }

  get #watchedStream(): ReadableStream {
    return this.#stream ?? (this.#isSpent ? this.#source : (this.#stream = this.#relay()));
  }

  /**
   * Some runtimes' own streams carry their length, which an upload or `R2.put()` needs and a relay cannot
   * have. workerd may know one that no header declares.
   */
  get #mayCarryLength(): boolean {
    const isDeclared = this.#response.headers.has('content-length');
    if ('FixedLengthStream' in globalThis) return isDeclared || !this.watch.idleTimeout;
    return isDeclared && ('Bun' in globalThis || 'Deno' in globalThis);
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
    // Only a byte stream has BYOB readers. It also takes its chunks' buffers, which others' may not give.
    const byob = unlessThrown(() => this.#source.getReader({ mode: 'byob' }));
    byob?.releaseLock();
    const relay: UnderlyingDefaultSource = {
      type: byob && ('bytes' as never),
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
    const ms = this.watch.idleTimeout;
    const reader = (this.#reader ??= this.#beginReading(controller));
    const timer = ms && startDeadline(ms, (error) => this.#break(controller, error), IDLE);
    try {
      const chunk = await reader.read();
      if (this.#isCancelled) return;
      if (chunk.done) controller.close();
      else controller.enqueue(chunk.value);
      if (chunk.done) (controller as Partial<ReadableByteStreamController>).byobRequest?.respond(0);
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
      (error: unknown) => this.#break(controller, error),
    );
    this.watch.reading();
    return reader;
  }

  #break(controller: ReadableStreamDefaultController, error: unknown): void {
    this.#isCancelled = true;
    this.watch.ended((this.#broken ??= { error }));
    controller.error(error);
    this.#reader?.cancel(error).catch(() => undefined);
  }
}
