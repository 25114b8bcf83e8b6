// Runs under --expose-gc against the built package, and prints what it found as JSON.
import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { ManualControl, ResilientFetchClient } from 'ofetch-breaker';

let hungUp = 0;
const server = createServer((request, response) => {
  response.write('first');
  if (!request.url.startsWith('/endless')) response.end();
  if (request.url === '/endless/dropped') response.on('close', () => hungUp++);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

/** One round's finalizers free what the next round collects. */
async function collect() {
  for (let round = 0; round < 5; round++) {
    await nextTurn();
    globalThis.gc();
  }
}

const alive = (references) => references.filter((reference) => reference.deref()).length;

/** The heap that each further client leaves behind, once the code is warm. */
async function bytesForEachClient(makeClient) {
  const CLIENTS = 3000;
  async function heapAfterBatch() {
    for (let made = 0; made < CLIENTS; made++) {
      const session = new Array(100).fill(made);
      const circuit = { threshold: 3, onOpened: () => session };
      const fetch = async () => new Response(null, { status: 204 });
      await makeClient({ baseURL: url, circuit, fetch }).fetch('/');
    }
    await collect();
    return process.memoryUsage().heapUsed;
  }
  const before = await heapAfterBatch();
  return ((await heapAfterBatch()) - before) / CLIENTS;
}

const parent = new ResilientFetchClient();
const manualControl = new ManualControl();
const controlled = (options, control) => ({
  ...options,
  circuit: { ...options.circuit, manualControl: control },
});
const CLIENTS = {
  child: (options) => parent.create(options),
  sharedRegistry: (options) => new ResilientFetchClient({ ...options, registry: parent.registry }),
  sharedControl: (options) => new ResilientFetchClient(controlled(options, manualControl)),
  ownControl: (options) => parent.create(controlled(options, new ManualControl())),
};

const client = new ResilientFetchClient({ timeout: 3_600_000 });
const STREAMS = {
  native: async (path, init) => (await client.native(url + path, init)).body,
  nativeRequest: async (path, init) => (await client.native(new Request(url + path, init))).body,
  stream: (path, init) => client.fetch(url + path, { ...init, responseType: 'stream' }),
};

/** How a read ends when the signal aborts, after all but the reader has been collected. */
async function abortAfterCollection(open) {
  const controller = new AbortController();
  const reader = (await open('/endless', { signal: controller.signal })).getReader();
  await reader.read();
  await collect();
  controller.abort();
  return Promise.race([reader.read().catch(({ name }) => name), collect().then(() => 'hangs')]);
}

/** What a long-lived signal still holds of streams that were read, cancelled or dropped. */
async function heldBySignal(open) {
  const { signal } = new AbortController();
  const endings = [
    ['/', (body) => new Response(body).text()],
    ['/endless', (body) => body.cancel()],
    ['/', () => undefined],
  ];
  const bodies = [];
  async function use([path, end]) {
    const body = await open(path, { signal });
    bodies.push(new WeakRef(body));
    await end(body);
  }
  for (let call = 0; call < 30; call++) await use(endings[call % endings.length]);
  await collect();
  return { bodies: alive(bodies), listeners: getEventListeners(signal, 'abort').length };
}

/** How many of ten endless responses that nobody reads lose their connection at a collection. */
async function socketsLetGo(open) {
  const { signal } = new AbortController();
  hungUp = 0;
  for (let call = 0; call < 10; call++)
    await open('/endless/dropped', { signal }).then(() => undefined);
  for (let round = 0; round < 10 && hungUp < 10; round++) await collect();
  return hungUp;
}

async function forEach(cases, measure) {
  const found = {};
  for (const [name, subject] of Object.entries(cases)) found[name] = await measure(subject);
  return found;
}

console.log(
  JSON.stringify({
    bytesForEachClient: await forEach(CLIENTS, bytesForEachClient),
    abortAfterCollection: await forEach(STREAMS, abortAfterCollection),
    socketsLetGo: await forEach(STREAMS, socketsLetGo),
    heldBySignal: await forEach(STREAMS, heldBySignal),
  }),
);
server.close().closeAllConnections();
