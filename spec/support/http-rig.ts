import { getEventListeners } from 'node:events';
import {
  CircuitBreakerRegistry,
  ManualClock,
  ResilientFetchClient,
  type ClientOptions,
  type RegistryOptions,
} from 'ofetch-breaker';
import { TestServer, type Reply } from './test-server';

afterEach(() => jest.useRealTimers());

/** A server, and a client whose registry runs on a manual clock. */
export async function httpRig(
  reply: Reply = 200,
  options: ClientOptions = {},
  registryOptions: RegistryOptions = {},
) {
  const server = await TestServer.start(reply);
  const { url } = server;
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({ clock, ...registryOptions });
  return {
    server,
    url,
    clock,
    registry,
    client: new ResilientFetchClient({ registry, ...options }),
    state: (name = url) => registry.get(name)?.state,
    names: () => [...registry].map(({ name }) => name),
    /** A circuit's totals, without those that are 0. */
    counts: (name = url) =>
      Object.fromEntries(
        Object.entries(registry.get(name)?.snapshot().totals ?? {}).filter(([, count]) => count),
      ),
    /** Opens the server's circuit by hand. */
    open: () => registry.circuit(url).open(),
    /** Makes the next call to the server a probe. */
    probeDue() {
      registry.circuit(url).open(1);
      clock.advance(1);
    },
  };
}

/** Makes `count` calls one after another, and resolves to the result or the error of each. */
export async function inSequence(count: number, call: (index: number) => Promise<unknown>) {
  const ends: unknown[] = [];
  while (ends.length < count) ends.push(await call(ends.length).catch((error) => error));
  return ends;
}

/** Reads the body of a call's result, if that is a response whose body is still to come. */
export async function drain(result: unknown) {
  if (result instanceof Response && !result.bodyUsed) await result.arrayBuffer();
  return result;
}

/** Fakes the timers of the library and of ofetch. Node's own `fetch` and sockets keep real ones. */
export function freezeTimers() {
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] });
}

/** Resolves when all that was ready to run has run. */
export function nextTurn() {
  return new Promise((resolve) => setImmediate(resolve));
}

/** A `retryDelay` of `ms`, and a promise for the moment when a call has begun to wait it out. */
export function retryWait(ms: number) {
  let begin: (turn: unknown) => void;
  const waiting = new Promise((resolve) => (begin = resolve));
  const retryDelay = () => {
    begin(nextTurn());
    return ms;
  };
  return { retryDelay, waiting };
}

/** A `fetch` that is the real one, and a promise for the moment when its first headers are in. */
export function watchedFetch() {
  let arrive: (turn: unknown) => void;
  const headersIn = new Promise((resolve) => (arrive = resolve));
  const watched: typeof fetch = async (input, init) => {
    const response = await fetch(input, init);
    arrive(nextTurn());
    return response;
  };
  return { fetch: watched, headersIn };
}

/** How many listeners wait for a signal. */
export function listenersOn(signal: AbortSignal) {
  return getEventListeners(signal, 'abort').length;
}

/** A signal that an earlier call has used, as a long-lived one has. It has no listener. */
export async function sharedSignal({ signal } = new AbortController()) {
  const client = new ResilientFetchClient({ fetch: async () => new Response() });
  await client.fetch('http://earlier.test', { signal });
  return signal;
}
