// An app that installs no guard. It runs the scenario that is named, and prints what it saw.
import { createRequire } from 'node:module';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { $fetch, BrokenCircuitError, defaultRegistry } from 'ofetch-breaker';
import { startOrigin, startProxy } from './servers.mjs';

const require = createRequire(import.meta.url);
const ignore = () => {};

const verdicts = [];
defaultRegistry.on('settled', ({ verdict }) => verdicts.push(verdict));

async function verdictsOf(call) {
  await call().catch(ignore);
  await nextTurn();
  return verdicts.splice(0).join();
}

/** One answer, then failures until the circuit opens. */
async function outage(send, protocol) {
  const origin = await startOrigin(protocol);
  await send(origin.url);
  origin.status = 500;
  for (let call = 0; call < 2; call++) await send(origin.url).catch(ignore);
  const error = await send(origin.url).catch((error) => error);
  const isRefused = BrokenCircuitError.find(error)?.circuit === origin.url;
  return { isRefused, sent: origin.requests.length, verdicts: verdicts.splice(0).join() };
}

async function each(clients, run) {
  const results = {};
  for (const [name, send] of Object.entries(clients)) results[name] = await run(send);
  return results;
}

const viaFetch = async (url) => (await fetch(url)).json();
const viaAxios = async (url) => (await require('axios').get(url)).data;

/** What each transport gets from a mock, and how a request that the mock lets through counts. */
async function besideMock(mocked, mock) {
  const real = await startOrigin();
  real.status = 500;
  await mock(`${mocked.url}/mocked`);
  const once = (url) => $fetch(url, { retry: 0 });
  return each({ fetch: viaFetch, axios: viaAxios, $fetch: once }, async (send) => {
    const body = await send(`${mocked.url}/mocked`);
    await verdictsOf(nextTurn);
    defaultRegistry.delete(real.url);
    return { body, passedOn: await verdictsOf(() => send(real.url)) };
  });
}

const SCENARIOS = {
  async clients(protocol) {
    const { CLIENTS } = await import('./clients.mjs');
    return each(CLIENTS, (send) => outage(send, protocol));
  },

  async timeouts() {
    const { IMPATIENT } = await import('./clients.mjs');
    return each(IMPATIENT, async (send) => {
      const origin = Object.assign(await startOrigin(), { status: undefined });
      return verdictsOf(() => send(origin.url));
    });
  },

  async proxies() {
    const [{ throughProxy }, proxy] = [await import('./clients.mjs'), await startProxy()];
    const results = await each(throughProxy(proxy.url), (send) => outage(send, 'https'));
    return { results, tunnels: proxy.tunnels, proxyHasCircuit: !!defaultRegistry.get(proxy.url) };
  },

  async redirects() {
    const origin = await startOrigin();
    return each({ fetch: viaFetch, $fetch }, (send) =>
      verdictsOf(() => send(`${origin.url}/moved`)),
    );
  },

  async msw() {
    const [{ http, HttpResponse }, { setupServer }] = [
      await import('msw'),
      await import('msw/node'),
    ];
    return besideMock(await startOrigin(), (url) =>
      setupServer(http.get(url, () => HttpResponse.json('mocked'))).listen({
        onUnhandledRequest: 'bypass',
      }),
    );
  },

  async nock() {
    const mocked = await startOrigin();
    return besideMock(mocked, () =>
      require('nock')(mocked.url).persist().get('/mocked').reply(200, '"mocked"'),
    );
  },

  async otel() {
    const {
      NodeTracerProvider,
      InMemorySpanExporter,
      SimpleSpanProcessor,
    } = require('@opentelemetry/sdk-trace-node');
    const { HttpInstrumentation } = require('@opentelemetry/instrumentation-http');
    const { UndiciInstrumentation } = require('@opentelemetry/instrumentation-undici');
    const exporter = new InMemorySpanExporter();
    const provider = new NodeTracerProvider({
      spanProcessors: [new SimpleSpanProcessor(exporter)],
    });
    provider.register();
    for (const it of [
      new HttpInstrumentation({ disableIncomingRequestInstrumentation: true }),
      new UndiciInstrumentation(),
    ]) {
      it.setTracerProvider(provider);
    }
    const origin = await startOrigin();
    return each({ fetch: viaFetch, axios: viaAxios }, (send) =>
      provider.getTracer('app').startActiveSpan('job', async (job) => {
        const counted = await verdictsOf(() => send(origin.url));
        await provider.forceFlush();
        const { traceId } = job.spanContext();
        const spans = exporter
          .getFinishedSpans()
          .filter((it) => it.spanContext().traceId === traceId);
        const isPropagated = origin.requests.at(-1).headers.traceparent.includes(traceId);
        return { counted, spans: spans.length, isPropagated };
      }),
    );
  },
};

const [name, ...args] = process.argv.slice(2);
process.stdout.write(JSON.stringify(await SCENARIOS[name](...args)), () => process.exit());
