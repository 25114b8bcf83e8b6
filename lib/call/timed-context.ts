import type { CircuitContext } from '../classify/outcome';
import { CallSignal } from './call-signal';

/** The context of a function call with a `timeout`. It starts nothing until the call is admitted. */
export class TimedContext<Data> implements CircuitContext<Data> {
  /** The signal is made only if someone asks for it. An own property, so that a spread keeps it. */
  static readonly #SIGNAL: PropertyDescriptor = {
    enumerable: true,
    get(this: TimedContext<unknown>) {
      return this.#own.signal;
    },
  };

  readonly name: string;
  readonly data: Data | undefined;
  declare readonly signal: AbortSignal;
  readonly #ms: number;
  readonly #source: AbortSignal | undefined;
  readonly #own = new CallSignal();

  constructor(name: string, data: Data | undefined, ms: number, source: AbortSignal | undefined) {
    this.name = name;
    this.data = data;
    this.#ms = ms;
    this.#source = source;
    Object.defineProperty(this, 'signal', TimedContext.#SIGNAL);
  }

  /** Ends as `running` does, or in a `TimeoutError` even if the function ignores its signal. */
  race<Result>(running: Promise<Result>): Promise<Result> {
    const own = this.#own;
    if (this.#source) own.follow(this.#source);
    return new Promise((resolve, reject) => {
      const fail = (reason: unknown): void => {
        own.dispose();
        reject(reason);
      };
      own.expireAfter(this.#ms, undefined, fail);
      running.then((result) => {
        own.dispose();
        resolve(result);
      }, fail);
    });
  }
}
