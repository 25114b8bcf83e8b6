import { createFetch, type FetchOptions } from 'ofetch';
import {
  BrokenCircuitError,
  CircuitBreakerRegistry,
  ResilientFetchClient,
  type ExecuteOptions,
} from 'ofetch-breaker';
import { VirtualTime } from './virtual-time.cjs';

/** What the origin does with a request. With no `status` the connection fails, with that `code`. */
export type Answer = { status?: number; after: number; headers?: HeadersInit; code?: string };
export type Sent = { path: string; headers: Headers; body: unknown; at: number };
export type Origin = (request: Sent) => Answer;
export type Arrivals = 'even' | 'Poisson';
export type Call = {
  path: string;
  at: number;
  end: 'pending' | 'served' | 'failed' | 'refused';
  took?: number;
  retryAfter?: number;
  part?: readonly string[];
};

/** The answer of an origin that hangs. */
export const NEVER: Answer = { after: Infinity };

const BASE_URL = 'http://api.test';
const LONGEST_RUN = 7 * 86_400_000;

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
  readonly random: () => number;
  readonly originRandom: () => number;
  readonly registry = new CircuitBreakerRegistry();
  /** The openings of the whole. */
  readonly openings: { at: number; reason: string; breakDuration: number }[] = [];
  readonly #time: VirtualTime;
  readonly #fetch: (path: string, options?: FetchOptions) => Promise<unknown>;

  constructor(time: VirtualTime, { breaker = true, seed = 0, ...options }: SimulationOptions) {
    this.random = seededRandom(4 * seed + 1);
    this.originRandom = seededRandom(4 * seed + 2);
    this.registry.on('opened', ({ reason, breakDuration }) => {
      this.openings.push({ at: this.now, reason, breakDuration });
    });
    this.#time = time;
    const fetch = (url, init) => this.#transport(String(url), init);
    const defaults = { baseURL: BASE_URL, ...options };
    this.#fetch = breaker
      ? new ResilientFetchClient({ ...defaults, fetch, registry: this.registry }).$fetch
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
  call(path = '/items', options?: FetchOptions) {
    return this.record(path, () => this.#fetch(path, options));
  }

  /** The circuit that `call` and `execute` go through. */
  get circuit() {
    return this.registry.circuit(BASE_URL);
  }

  /** The same through `execute()`, which is not told the path. */
  execute(path = '/items', options?: ExecuteOptions) {
    return this.record(path, () =>
      this.circuit.execute(({ signal }) => this.ask(path, signal), options),
    );
  }

  /** Asks the origin, past any breaker. It rejects on a status from 400 up. */
  async ask(path: string, signal?: AbortSignal) {
    const response = await this.#transport(BASE_URL + path, { signal });
    if (!response.ok) throw Object.assign(new Error('The origin said no'), { response });
  }

  /** Keeps the record of any call. */
  async record(path: string, send: () => Promise<unknown>) {
    const call: Call = { path, at: this.now, end: 'pending' };
    this.calls.push(call);
    try {
      await send();
      call.end = 'served';
    } catch (error) {
      call.end = error instanceof BrokenCircuitError ? 'refused' : 'failed';
      ({ retryAfter: call.retryAfter, part: call.part } = error as BrokenCircuitError);
    }
    call.took = this.now - call.at;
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
      const { status, after, code, headers: sent } = this.origin(request);
      const deliver = () =>
        status
          ? resolve(new Response(null, { status, headers: sent }))
          : reject(networkError(code));
      // After a stall, an event loop runs its overdue timers before it reads its sockets.
      const arrive = () => (this.now > request.at + after ? setTimeout(deliver, 1) : deliver());
      if (after !== Infinity) setTimeout(arrive, after);
    });
  }
}

function networkError(code = 'ECONNREFUSED') {
  const cause = Object.assign(new Error(code), { code });
  return new TypeError('fetch failed', { cause });
}

/** ofetch's options. The client has no circuit options; with `breaker: false` it is plain ofetch. */
export type SimulationOptions = Pick<FetchOptions, 'retry' | 'retryDelay' | 'timeout'> & {
  breaker?: boolean;
  seed?: number;
};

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
    if (!ended) throw new Error('The scenario had not ended after a week of virtual time');
    return await result;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    Math.random = random;
    uninstall();
  }
}

/** An origin with so many workers, which take calls in their order and finish them whoever waits. */
export function pool(workers: number, work: (request: Sent) => number): Origin {
  const freeAt = Array<number>(workers).fill(0);
  return (request) => {
    const worker = freeAt.indexOf(Math.min(...freeAt));
    freeAt[worker] = Math.max(freeAt[worker], request.at) + work(request);
    return { status: 200, after: freeAt[worker] - request.at };
  };
}

/** An origin that stands still in each of these spans, and then answers all that have waited. */
export function frozenIn(spans: [from: number, to: number][], origin: Origin): Origin {
  return (request) => {
    const answer = origin(request);
    const span = spans.find(([from, to]) => request.at + answer.after >= from && request.at < to);
    return span ? { ...answer, after: span[1] - request.at + answer.after } : answer;
  };
}

/** The calls that were made from one time up to another. */
export const between = (calls: Call[], from: number, to = Infinity) =>
  calls.filter(({ at }) => at >= from && at < to);

/** How many of `calls` ended in this way. */
export const count = (calls: Call[], end: Call['end']) =>
  calls.filter((call) => call.end === end).length;

/** The share of `calls` that ended in this way. With no calls it is NaN, which fails any bound. */
export const share = (calls: Call[], end: Call['end']) => count(calls, end) / calls.length;
