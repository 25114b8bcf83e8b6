import { Agent as HttpAgent, request, type RequestOptions } from 'node:http';
import { text } from 'node:stream/consumers';
import { defaultRegistry, ManualClock } from 'ofetch-breaker';
import { circuitInterceptor, protectProcess, type ProcessOptions } from 'ofetch-breaker/node';
import * as undici from 'undici';

export interface Init {
  method?: 'GET' | 'POST';
  headers?: Record<string, string>;
  body?: string;
  signal?: AbortSignal;
}

export type Send = (url: string, init?: Init) => Promise<{ status?: number; body: string }>;

export function viaHttp(
  url: string,
  { body, ...options }: Init & RequestOptions = {},
): ReturnType<Send> {
  return new Promise((resolve, reject) => {
    request(url, options, (response) =>
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject),
    )
      .on('error', reject)
      .end(body);
  });
}

async function viaUndici(url: string, init: Init & { dispatcher?: undici.Dispatcher } = {}) {
  const { statusCode, body } = await undici.request(url, init);
  return { status: statusCode, body: await body.text() };
}

async function viaFetch(send: typeof fetch, url: string, init?: Init) {
  const response = await send(url, init);
  return { status: response.status, body: await response.text() };
}

/** No subclass of Node's, as tunnel-agent is none. */
const inner = new HttpAgent() as HttpAgent & { addRequest(...args: unknown[]): void };
const foreignAgent = { addRequest: inner.addRequest.bind(inner) } as unknown as HttpAgent;
const dispatcher = new undici.Agent().compose(circuitInterceptor());

export const TRANSPORTS: [string, Send][] = [
  ['fetch', (url, init) => viaFetch(fetch, url, init)],
  ['undici.request', viaUndici],
  ["undici's fetch", (url, init) => viaFetch(undici.fetch as never, url, init)],
  ['a dispatcher with the interceptor', (url, init) => viaUndici(url, { ...init, dispatcher })],
  ['node:http', viaHttp],
  ['node:http with a foreign agent', (url, init) => viaHttp(url, { ...init, agent: foreignAgent })],
];

let undo: (() => void) | undefined;

/** Guards the process for one spec. */
export function protect(options: ProcessOptions = {}) {
  const clock = new ManualClock();
  const lines: string[] = [];
  const logger = { log: (line) => lines.push(line), warn: (line) => lines.push(line) };
  undo = protectProcess({ logger, ...options, circuit: { clock, ...options.circuit } });
  return { clock, lines, undo };
}

/** The verdicts of the calls that are counted from now on. */
export function verdicts() {
  const seen: string[] = [];
  stops.push(defaultRegistry.on('settled', ({ verdict }) => seen.push(verdict)));
  return seen;
}

const stops: (() => void)[] = [];

afterEach(() => {
  undo?.();
  for (const stop of stops.splice(0)) stop();
  for (const { name } of [...defaultRegistry]) defaultRegistry.delete(name);
});
