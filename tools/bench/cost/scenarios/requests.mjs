import { setMaxListeners } from 'node:events';
import * as cockatiel from 'cockatiel';
import { ofetch } from 'ofetch';
import { library } from '../../library.mjs';
import { ANSWER, FAULT, note, SPARE, transport } from '../dependency.mjs';
import { BREAK, TIMEOUT } from '../peers.mjs';
import { http, ORIGIN, USERS, usersAt } from './http-contenders.mjs';

const { signal } = new AbortController();
const ownSignal = () => ({ signal: new AbortController().signal });
const spare = () => SPARE;
const circuit = { breakDuration: BREAK };

/** For rows where the peers have nothing like the feature. */
const oursAlone = ({ bare, ours }) => ({ bare, ours });

const withBase = {
  config: { baseURL: ORIGIN },
  url: (i) => `/users/${i}`,
  options: (i) => ({ query: { page: i } }),
};
const withFallback = http({
  circuit,
  ownOptions: () => ({ fallback: spare }),
  setUp: {
    cockatiel: (policy) => cockatiel.wrap(cockatiel.fallback(cockatiel.handleAll, spare), policy),
    opossum: (breaker) => breaker.fallback(spare),
  },
});
const raw = { send: (fetcher, url, init) => fetcher.raw(url, init).then((it) => it._data) };
const native = {
  // A peer sees no failure in a 503 unless it is thrown, so every contender is given that check.
  send: (fetcher, url, init) =>
    fetcher.native(url, init).then(({ ok }) => (ok ? ANSWER : Promise.reject(FAULT))),
};
const listening = http({
  setUp: {
    ours: (client) => client.registry.on('settled', note),
    cockatiel: (policy) => void policy.onSuccess(note),
    opossum: (breaker) => breaker.on('success', note),
  },
});
const tenants = { options: (i) => ({ headers: { 'x-tenant': `tenant-${i % 10_000}` } }) };
const hooks = { onRequest: note, onResponse: note };
const request = new Request(USERS);

/** Node's `fetch` makes a `Request`, which listens to its signal until it is collected. */
function followingSignal(input, init) {
  // Or the peers would spend their time printing warnings.
  if (init.signal === signal) setMaxListeners(0, signal);
  new Request(input, { signal: init.signal });
  return transport(input);
}

/** Calls an exported fetcher, which finds the stub as `globalThis.fetch`. */
function exported(fetcher) {
  globalThis.fetch = transport;
  fetcher.registry?.reset();
  return () => fetcher(USERS);
}

/** HTTP calls on a stub transport. */
export const requests = [
  { name: '`client.fetch`', isHeadline: true, budget: 0.7, ...http({ timed: true }) },
  { name: '`client.fetch`, refused', isHeadline: true, outcome: 'refused', ...http({ circuit }) },
  {
    name: '`fetch`, paths that never repeat',
    ...http({ url: (i) => `${USERS}/${i}`, timed: true }),
  },
  { name: '`fetch`, `baseURL` and `query`', ...http(withBase) },
  {
    name: '`fetch`, POST with JSON and headers',
    ...http({
      options: (i) => ({ method: 'POST', body: { id: i }, headers: { 'x-trace': 'abc' } }),
    }),
  },
  {
    name: '`fetch`, a `Request`',
    ...http({ url: () => request, keyOf: ({ url }) => new URL(url).origin }),
  },
  {
    name: '`fetch`, a `signal` of its own',
    isHeadline: true,
    budget: 1,
    ...http({ options: ownSignal, timed: true }),
  },
  {
    name: '`fetch`, one `signal` for all calls',
    isHeadline: true,
    budget: 1,
    ...http({ options: () => ({ signal }), timed: true }),
  },
  {
    name: '`fetch`, one `signal`, which the transport follows',
    ...http({ options: () => ({ signal }), fetch: followingSignal, timed: true }),
  },
  { name: '`fetch`, `timeout`', ...http({ config: { timeout: TIMEOUT } }) },
  { name: '`fetch`, `fallback` not needed', ...withFallback },
  { name: "`fetch`, the client's hooks", notes: 2, ...http({ config: hooks }) },
  { name: "`fetch`, a call's hooks", notes: 2, ...http({ options: () => ({ ...hooks }) }) },
  {
    name: "`fetch`, a call's `circuit` options",
    ...oursAlone(http({ ownOptions: () => ({ circuit: { threshold: 3 } }) })),
  },
  {
    name: '`fetch`, `circuit: false`',
    unguarded: true,
    ...oursAlone(http({ ownOptions: () => ({ circuit: false }) })),
  },
  {
    name: '`fetch`, a listener on every call',
    notes: 1,
    ...listening,
    bare() {
      const call = listening.bare();
      return (i) => (note(), call(i));
    },
  },
  {
    name: '`fetch`, `name` function, 10,000 tenants',
    circuits: 10_000,
    ...http({
      ...tenants,
      circuit: { name: (url, { headers }) => `${url.origin} ${headers.get('x-tenant')}` },
      keyOf: (url, { headers }) => `${new URL(url).origin} ${headers['x-tenant']}`,
    }),
  },
  {
    name: '`fetch`, 10,000 origins',
    isHeadline: true,
    budget: 0.7,
    circuits: 10_000,
    ...http({ url: (i) => usersAt(i % 10_000), timed: true }),
  },
  {
    // A peer's `Map` would grow until the process died.
    name: '`fetch`, origins that never repeat',
    circuits: 10_000,
    ...oursAlone(http({ url: usersAt })),
  },
  { name: '`fetch`, 10,000 in flight', inFlight: 10_000, ...http() },
  {
    name: '`fetch`, 10,000 in flight, `signal` and `timeout`',
    inFlight: 10_000,
    // ofetch drops a `timeout` that is given beside a `signal`, so the peers would do less work.
    ...oursAlone(http({ options: () => ({ signal, timeout: 10_000 }) })),
  },
  {
    name: '`fetch`, every call gets 503',
    outcome: 'failed',
    ...http({ staysClosed: true, config: { retry: 0 } }),
  },
  {
    name: '`fetch`, every call gets 503 and is retried',
    outcome: 'failed',
    attempts: 2,
    ...http({ staysClosed: true }),
  },
  {
    name: '`fetch`, refused, `baseURL` and `query`',
    outcome: 'refused',
    ...http({ ...withBase, circuit }),
  },
  {
    name: '`fetch`, refused, `timeout`',
    outcome: 'refused',
    ...http({ config: { timeout: TIMEOUT }, circuit }),
  },
  { name: '`fetch`, refused, `fallback`', outcome: 'spared', ...withFallback },
  { name: '`raw`', ...http(raw) },
  { name: '`raw`, refused', outcome: 'refused', ...http({ ...raw, circuit }) },
  { name: '`native`', ...http({ ...native, timed: true }) },
  { name: '`native`, a `signal` of its own', ...http({ ...native, options: ownSignal }) },
  {
    name: '`native`, one `signal` for all calls',
    ...http({ ...native, options: () => ({ signal }) }),
  },
  { name: '`native`, `timeout`', ...oursAlone(http({ ...native, config: { timeout: TIMEOUT } })) },
  { name: '`native`, refused', outcome: 'refused', ...http({ ...native, circuit }) },
  {
    name: '`$fetch`',
    ...http(),
    bare: () => exported(ofetch),
    ours: () => exported(library.$fetch),
  },
  {
    name: '`create()` for each request, with headers',
    ...http({ ...tenants, send: (fetcher, url, init) => fetcher.create(init)(url) }),
  },
  {
    name: '`create()` for each request, with `baseURL` and `circuit`',
    ...http({
      url: () => '/users',
      options: () => ({ baseURL: ORIGIN }),
      ownOptions: () => ({ baseURL: ORIGIN, circuit: { threshold: 3 } }),
      send: (fetcher, url, init) => fetcher.create(init)(url),
      keyOf: (_url, { baseURL }) => baseURL,
    }),
  },
];
