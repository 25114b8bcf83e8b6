import type { Call } from '../call/call';
import { whenAdmitted, type Admission } from '../call/guarded-call';
import { abortError } from '../classify/finding';
import { inPairs } from '../http/request-parts';

/** Names and values in turn, or an object of them. */
export type RawHeaders = (string | Buffer)[] | Record<string, unknown>;

/** What a circuit is shown of a response: the members of `Response` that say how it went. */
class ResponseHead {
  readonly ok: boolean;
  readonly #raw: RawHeaders;

  constructor(
    readonly status: number,
    raw: RawHeaders,
  ) {
    this.ok = status >= 200 && status < 300;
    this.#raw = raw;
  }

  get headers(): Headers {
    const list = Array.isArray(this.#raw) ? this.#raw : Object.entries(this.#raw).flat();
    const text = list.map((it) => (Buffer.isBuffer(it) ? it.toString('latin1') : String(it)));
    return new Headers(inPairs(text));
  }
}

/** A request whose transport tells of it in events. Only the first of its endings counts. */
export class WireCall {
  #call: Call | undefined;
  #head: ResponseHead | undefined;
  #isOver = false;

  /** Calls `send` once the call is admitted. `stop` gets its refusal, or what `send` throws. */
  start(admission: Admission, send: () => void, stop: (error: unknown) => void): Admission {
    const run = (call: Call): Promise<void> => {
      this.#call = call;
      try {
        if (this.#isOver) call.release();
        else send();
      } catch (error) {
        this.withdraw();
        stop(error);
      }
      return Promise.resolve();
    };
    whenAdmitted(admission, run).catch((refusal: unknown) => this.#isOver || stop(refusal));
    return admission;
  }

  answered(status: number, headers: RawHeaders): void {
    if (this.#isOver || !this.#call || status < 200) return;
    this.#head = new ResponseHead(status, headers);
    this.#call.beginStream({ type: 'result', result: this.#head });
    this.#isOver = this.#call.isOver;
  }

  /** The socket now speaks another protocol, and is no longer watched. */
  upgraded(): void {
    this.#end()?.end({ type: 'result', result: new ResponseHead(101, []) });
  }

  completed(): void {
    if (this.#head) this.#end()?.succeed(this.#head);
  }

  failed(error: unknown): void {
    this.#end()?.end({ type: 'error', error });
  }

  /** The caller gave up. `reason` tells whether that was a timeout. */
  aborted(reason: unknown): void {
    if (!this.#isOver) this.failed(abortError(reason));
  }

  /** The call says nothing about the origin. If it waits to be admitted, it is neither sent nor stopped. */
  withdraw(): void {
    this.#end()?.release();
  }

  #end(): Call | undefined {
    const call = this.#isOver ? undefined : this.#call;
    this.#isOver = true;
    return call;
  }
}
