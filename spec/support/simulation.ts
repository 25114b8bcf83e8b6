import { createFetch, type FetchOptions } from 'ofetch';
import { BrokenCircuitError, ResilientFetchClient } from 'ofetch-breaker';
import { VirtualTime } from './virtual-time.cjs';

/** What the origin does with a request. With no `status` the connection fails. */
export type Answer = { status?: number; after: number };
export type Sent = { path: string; headers: Headers; body: unknown; at: number };
export type Origin = (request: Sent) => Answer;
export type Arrivals = 'even' | 'Poisson';
export type Call = {
  path: string;
  at: number;
  end: 'pending' | 'served' | 'failed' | 'refused';
  retryAfter?: number;
};

/** The answer of an origin that hangs. */
export const NEVER: Answer = { after: Infinity };

const BASE_URL = 'http://api.test';
const LONGEST_RUN = 3_600_000;

/** A repeatable source of numbers from 0 up to 1. */
function seededRandom(seed: number) {
  let state = Math.imul(seed, 0x9e3779b9);
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** One client and one origin in virtual time. Nothing is sent over a network. */
export class Simulation {
  /** Replace it to change how the origin answers. */
  origin: Origin = () => ({ status: 200, after: 40 });
  /** What the client was asked for. */
  readonly calls: Call[] = [];
  /** What reached the origin, retries included. */
  readonly sent: Sent[] = [];
  /** For the callers' choices. The origin's are apart, so a refusal changes no later arrival. */
  readonly random = seededRandom(1);
  readonly originRandom = seededRandom(2);
  readonly #time: VirtualTime;
  readonly #fetch: (path: string, options?: FetchOptions) => Promise<unknown>;

  constructor(time: VirtualTime, { breaker = true, ...options }: SimulationOptions) {
    this.#time = time;
    const fetch = (url, init) => this.#transport(String(url), init);
    const defaults = { baseURL: BASE_URL, ...options };
    this.#fetch = breaker
      ? new ResilientFetchClient({ ...defaults, fetch }).$fetch
      : createFetch({ defaults, fetch });
  }

  get now(): number {
    return this.#time.now;
  }

  sleep(ms: number) {
    return new Promise<void>((resolve) => setTimeout(resolve, ms));
  }

  /** Blocks the event loop. */
  stall(ms: number) {
    this.#time.stall(ms);
  }

  /** A 200 that takes from 0.75 to 1.25 times `latency`. */
  ok(latency: number): Answer {
    return { status: 200, after: latency * (0.75 + this.originRandom() / 2) };
  }

  /** Makes a call, and resolves to its record when it has ended. */
  async call(path = '/items', options?: FetchOptions) {
    const call: Call = { path, at: this.now, end: 'pending' };
    this.calls.push(call);
    try {
      await this.#fetch(path, options);
      call.end = 'served';
    } catch (error) {
      call.end = error instanceof BrokenCircuitError ? 'refused' : 'failed';
      call.retryAfter = (error as BrokenCircuitError).retryAfter;
    }
    return call;
  }

  /** A signal that aborts after `ms`. `AbortSignal.timeout` would run in real time. */
  abortAfter(ms: number, reason?: unknown) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(reason), ms);
    return controller.signal;
  }

  /** Runs `start` at `rate` times a second, at once and then for `seconds`, awaiting none of them. */
  async traffic(
    { rate, seconds, arrivals = 'even' }: { rate: number; seconds: number; arrivals?: Arrivals },
    start: () => unknown = () => this.call(),
  ) {
    const end = this.now + seconds * 1000;
    for (let at = this.now; at < end;) {
      start();
      at += (1000 / rate) * (arrivals === 'even' ? 1 : -Math.log(1 - this.random()));
      await this.sleep(Math.min(at, end) - this.now);
    }
  }

  #transport(url: string, { headers, body, signal }: RequestInit = {}) {
    return new Promise<Response>((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener('abort', () => reject(signal.reason));
      const path = url.slice(BASE_URL.length);
      const request = { path, headers: headers as Headers, body, at: this.now };
      this.sent.push(request);
      const { status, after } = this.origin(request);
      const deliver = () =>
        status ? resolve(new Response(null, { status })) : reject(connectionRefused());
      // After a stall, an event loop runs its overdue timers before it reads its sockets.
      const arrive = () => (this.now > request.at + after ? setTimeout(deliver, 1) : deliver());
      if (after !== Infinity) setTimeout(arrive, after);
    });
  }
}

function connectionRefused() {
  const cause = Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' });
  return new TypeError('fetch failed', { cause });
}

/** ofetch's options. The client has no circuit options; with `breaker: false` it is plain ofetch. */
export type SimulationOptions = Pick<FetchOptions, 'retry' | 'timeout'> & { breaker?: boolean };

/** Plays `scenario` to its end in virtual time, the same way each time, and gives its result. */
export async function simulate<T>(
  options: SimulationOptions,
  scenario: (simulation: Simulation) => Promise<T>,
) {
  const time = new VirtualTime();
  const uninstall = time.install();
  const { random } = Math;
  const { stackTraceLimit } = Error;
  Math.random = seededRandom(3);
  // Stack traces would take most of the time.
  Error.stackTraceLimit = 0;
  try {
    let ended = false;
    const result = scenario(new Simulation(time, options));
    result.finally(() => (ended = true)).catch(() => {});
    while (!ended && time.now < LONGEST_RUN) await time.advanceTo(time.now + 1000);
    if (!ended) throw new Error('The scenario had not ended after an hour of virtual time');
    return await result;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    Math.random = random;
    uninstall();
  }
}

/** How many of `calls` ended in this way. */
export const count = (calls: Call[], end: Call['end']) =>
  calls.filter((call) => call.end === end).length;

/** The share of `calls` that ended in this way. With no calls it is NaN, which fails any bound. */
export const share = (calls: Call[], end: Call['end']) => count(calls, end) / calls.length;
