import type { Admission, CallPermit } from '../call/gate';
import { whenAdmitted } from '../call/guarded-call';
import type { Judgement } from '../classify/judgement';
import type { Outcome } from '../classify/outcome';
import { inPairs } from '../support/plain-data';

/** Names and values in turn, or an object of them. */
export type RawHeaders = (string | Buffer)[] | Record<string, unknown>;

/** What a circuit is shown of a response: the members of `Response` that say how it went. */
class ResponseHead {
  readonly status: number;
  readonly ok: boolean;
  readonly #raw: RawHeaders;

  constructor(status: number, raw: RawHeaders) {
    this.status = status;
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
  #permit: CallPermit | undefined;
  #head: { judgement: Judgement; outcome: Outcome } | undefined;
  #isOver = false;

  /** Calls `send` once the call is admitted. `stop` gets its refusal, or what `send` throws. */
  start(
    admission: Admission | Promise<Admission>,
    send: () => void,
    stop: (error: unknown) => void,
  ): void {
    whenAdmitted(admission, (permit) => {
      this.#permit = permit;
      try {
        if (this.#isOver) permit.release();
        else send();
      } catch (error) {
        this.withdraw();
        stop(error);
      }
      return SENT;
    }).catch((refusal: unknown) => {
      if (!this.#isOver) stop(refusal);
    });
  }

  answered(status: number, headers: RawHeaders): void {
    if (this.#isOver || !this.#permit || status < 200) return;
    const outcome: Outcome = { type: 'result', result: new ResponseHead(status, headers) };
    this.#head = { judgement: this.#permit.beginStream(outcome), outcome };
    this.#isOver = this.#head.judgement.verdict !== 'success';
  }

  /** The socket now speaks another protocol, and is no longer watched. */
  upgraded(): void {
    this.#end()?.end({ type: 'result', result: new ResponseHead(101, []) });
  }

  completed(): void {
    if (this.#head) this.#end()?.settle(this.#head.judgement, this.#head.outcome);
  }

  failed(error: unknown): void {
    this.#end()?.end({ type: 'error', error });
  }

  /** The caller gave up. `reason` tells whether that was a timeout. */
  aborted(reason: unknown): void {
    if (this.#isOver) return;
    const error = new Error('The request was aborted', { cause: reason });
    this.failed(Object.assign(error, { name: 'AbortError' }));
  }

  /** The call says nothing about the origin. If it waits to be admitted, it is neither sent nor stopped. */
  withdraw(): void {
    this.#end()?.release();
  }

  #end(): CallPermit | undefined {
    const permit = this.#isOver ? undefined : this.#permit;
    this.#isOver = true;
    return permit;
  }
}

const SENT = Promise.resolve();
