import type { CircuitContext } from '../classify/outcome';
import { TimeoutError } from '../errors/timeout-error';
import { CallSignal } from '../support/call-signal';

/** The `timeout` of one function call. It starts nothing until the call has been admitted. */
export class Deadline {
  readonly #ms: number;
  readonly #source: AbortSignal | undefined;
  readonly #own = new CallSignal();

  constructor(ms: number, source: AbortSignal | undefined) {
    this.#ms = ms;
    this.#source = source;
  }

  /** The call's context. Its signal is made only if someone asks for it. */
  context<Data>(name: string, data: Data | undefined): CircuitContext<Data> {
    const own = this.#own;
    return {
      name,
      data,
      get signal() {
        return own.signal;
      },
    };
  }

  /** Ends as `running` does, or in a `TimeoutError` even if the function ignores its signal. */
  race<Result>(running: Promise<Result>): Promise<Result> {
    const own = this.#own;
    if (this.#source) own.follow(this.#source);
    return new Promise((resolve, reject) => {
      const fail = <Reason>(reason: Reason): Reason => {
        own.dispose();
        reject(reason);
        return reason;
      };
      own.expireAfter(this.#ms, () => fail(new TimeoutError()));
      running.then((result) => {
        own.dispose();
        resolve(result);
      }, fail);
    });
  }
}
