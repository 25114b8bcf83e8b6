import fc from 'fast-check';
import type { FetchContext, FetchOptions } from 'ofetch';
import { answer, cutShort, type Reply } from './replies';

/** What the server does with a request. */
export const REPLIES = {
  json: answer(200),
  text: answer(200, { 'content-type': 'text/plain' }, 'plain'),
  binary: answer(200, { 'content-type': 'image/png' }, 'png'),
  events: answer(200, { 'content-type': 'text/event-stream' }, 'data: 1\n\n'),
  badJson: answer(200, {}, '{'),
  empty: 204,
  unauthorized: 401,
  missing: 404,
  conflict: 409,
  busy: answer(429, { 'retry-after': '30' }),
  broken: 500,
  unimplemented: 501,
  down: answer(503, { 'content-type': 'text/html' }, '<h1>Down</h1>'),
  beyond: 600,
  moved: answer(307, { location: '/moved' }),
  dropped: ({ socket }) => socket.end(),
  cut: cutShort(),
  cutError: cutShort(503),
} satisfies Record<string, Reply>;

/** What a hook does. `first` is true at its first run in a call, so that retries stay finite. */
const ACTIONS = {
  nothing: () => undefined,
  wait: () => new Promise((resolve) => setImmediate(resolve)),
  fail: () => Promise.reject(new Error('from a hook')),
  failAgain(_, first) {
    if (!first) throw new Error('from a hook, on a retry');
  },
  addHeader: ({ options }) => options.headers.append('x-hook', 'more'),
  addQuery: ({ options }) => (options.query = { ...options.query, hook: 1 }),
  stopRetries: ({ options }) => (options.retry = false),
  retryOnce: ({ options }, first) =>
    first && Object.assign(options, { retry: 1, retryStatusCodes: [401, 404, 500] }),
  ignoreErrors: ({ options }) => (options.ignoreResponseError = true),
  cloneOptions: (context) => (context.options = { ...context.options }),
  dropHooks: ({ options }) => (options.onResponse = options.onResponseError = undefined),
  swapData: ({ response }) => response && (response._data = 'swapped'),
  swapToSuccess: (context) => (context.response &&= new Response(null, { status: 202 })),
  swapToFailure: (context) => (context.response &&= new Response(null, { status: 502 })),
  swapError: (context) => (context.error &&= new Error('swapped')),
} satisfies Record<string, (context: FetchContext, first: boolean) => unknown>;

const BODIES = {
  object: () => ({ a: [1] }),
  string: () => 'a=1',
  form: () => new URLSearchParams({ a: '1' }),
  bytes: () => new Uint8Array([104, 105]),
};

const HOOKS = ['onRequest', 'onRequestError', 'onResponse', 'onResponseError'] as const;

const keyOf = <T extends object>(table: T) =>
  fc.constantFrom(...(Object.keys(table) as (keyof T)[]));
const hook = fc.oneof(keyOf(ACTIONS), fc.array(keyOf(ACTIONS), { maxLength: 2 }));

/** A client's and a call's query have different keys: on a clash, ofetch's retry is wrong. */
function layer(queryKey: string) {
  return fc.record(
    {
      method: fc.constantFrom('GET', 'get', 'HEAD', 'POST', 'put', 'DELETE', 'OPTIONS'),
      headers: fc.dictionary(fc.constantFrom('x-a', 'X-B', 'accept'), fc.constantFrom('1', '2')),
      query: fc.constantFrom({ [queryKey]: 'a b' }, { [queryKey]: [1, 2] }),
      retry: fc.constantFrom(false as const, 0, 1, 2, 3, undefined),
      retryDelay: fc.constantFrom(0, 1, 'function' as const),
      retryStatusCodes: fc.subarray([401, 409, 500, 501, 503]),
      ignoreResponseError: fc.constantFrom(false, false, false, true),
      responseType: fc.constantFrom(
        ...(['json', 'text', 'blob', 'arrayBuffer', 'stream'] as const),
      ),
      parseResponse: fc.constantFrom(JSON.parse, String, undefined),
      redirect: fc.constantFrom(...(['follow', 'manual', 'error'] as const)),
      timeout: fc.constantFrom(0, 60_000),
      signal: fc.constant(true),
      onRequest: hook,
      onRequestError: hook,
      onResponse: hook,
      onResponseError: hook,
    },
    { requiredKeys: [] },
  );
}

/** Each option of a layer is kept half the time, or most calls would end in their first hook. */
function sparse(queryKey: string) {
  const masks = fc.array(fc.boolean(), { minLength: 16, maxLength: 16 });
  return fc
    .tuple(layer(queryKey), masks)
    .map(
      ([options, keep]) =>
        Object.fromEntries(Object.entries(options).filter((_, at) => keep[at])) as typeof options,
    );
}

/** One call and the server's replies to it, as data that fast-check can print and shrink. */
export const scenarios = fc.record({
  client: sparse('client'),
  call: sparse('call'),
  body: fc.option(keyOf(BODIES), { nil: undefined }),
  target: fc.constantFrom('string', 'baseURL', 'URL', 'Request'),
  raw: fc.boolean(),
  script: fc.array(keyOf(REPLIES), { minLength: 1, maxLength: 4 }),
});

export type Scenario = typeof scenarios extends fc.Arbitrary<infer Value> ? Value : never;

/** A scenario's arguments, made afresh. Each hook and `retryDelay` reports to `observe` as it runs. */
export function stage(
  scenario: Scenario,
  url: string,
  observe: (name: string, context: FetchContext) => void,
) {
  function optionsOf({ signal, retryDelay, ...plan }: Scenario['call']) {
    const options = { ...plan } as FetchOptions;
    if (signal) options.signal = new AbortController().signal;
    if (retryDelay === 'function') options.retryDelay = (context) => (observe('delay', context), 0);
    else if (retryDelay !== undefined) options.retryDelay = retryDelay;
    for (const name of HOOKS) {
      const toHook = (action: keyof typeof ACTIONS) => {
        let runs = 0;
        return (context: FetchContext) => {
          observe(name, context);
          return ACTIONS[action](context, runs++ === 0) as void;
        };
      };
      const actions = plan[name];
      if (actions) options[name] = Array.isArray(actions) ? actions.map(toHook) : toHook(actions);
    }
    return options;
  }

  const [client, call] = [optionsOf(scenario.client), optionsOf(scenario.call)];
  if (scenario.body && /^(POST|put|DELETE)$/.test(call.method ?? client.method ?? '')) {
    call.body = BODIES[scenario.body]();
  }
  if (scenario.target === 'baseURL') client.baseURL = `${url}/v1`;
  const href = `${url}/a?own=1`;
  const request = {
    string: href,
    baseURL: '/a?own=1',
    URL: new URL(href) as never,
    Request: new Request(href, { headers: { 'x-request': '1' } }),
  }[scenario.target];
  return { client, call, request };
}
