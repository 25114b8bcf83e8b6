import { context, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { CircuitBreakerRegistry, ManualClock, ResilientFetchClient } from 'ofetch-breaker';
import { CircuitMetrics } from 'ofetch-breaker/otel';
import { rejection } from '../support/rejection';
import { TestServer } from '../support/test-server';

beforeAll(() => context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable()));
afterAll(() => context.disable());

/** The events of a span that is active while `work` runs. */
async function eventsOf(work: () => unknown) {
  const exporter = new InMemorySpanExporter();
  const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const span = provider.getTracer('spec').startSpan('request');
  await Promise.allSettled([context.with(trace.setSpan(context.active(), span), work)]);
  span.end();
  return exporter.getFinishedSpans()[0].events.map(({ name, attributes }) => [name, attributes]);
}

async function setUp() {
  const clock = new ManualClock();
  const server = await TestServer.start(503);
  const registry = new CircuitBreakerRegistry({
    clock,
    circuit: { threshold: 1, breakDuration: 5000 },
  });
  const client = new ResilientFetchClient({ registry, circuit: { name: 'billing' } });
  const circuitMetrics = new CircuitMetrics(registry);
  return { clock, server, registry, circuitMetrics, call: () => client.fetch(server.url) };
}

const entered = (state: string, reason?: string) => [
  'circuit_breaker.transition',
  { circuit: 'billing', state, reason },
];
const refused = (code: string) => ['circuit_breaker.refused', { circuit: 'billing', code }];

describe('the active span', () => {
  it('gets the transitions and the refusal of its own call, and nothing from a closed one', async () => {
    const { clock, server, call } = await setUp();
    expect(await eventsOf(call)).toEqual([entered('open', 'failures')]);

    server.reply = 200;
    clock.advance(5000);
    expect(await Promise.all([eventsOf(call), eventsOf(call)])).toEqual([
      [entered('half-open'), entered('closed')],
      [refused('ERR_CIRCUIT_OPEN')],
    ]);

    expect(await eventsOf(call)).toEqual([]);
  });

  it('gets an isolation, and its refusals', async () => {
    const { registry, call } = await setUp();
    expect(await eventsOf(() => registry.circuit('billing').isolate())).toEqual([
      entered('isolated', 'manual'),
    ]);
    expect(await eventsOf(call)).toEqual([refused('ERR_CIRCUIT_ISOLATED')]);
  });

  it('is not needed', async () => {
    const { registry, call } = await setUp();
    const onError = jest.fn();
    registry.on('error', onError);
    await rejection(call());
    expect(await rejection(call())).toMatchObject({ code: 'ERR_CIRCUIT_OPEN' });
    expect(onError).not.toHaveBeenCalled();
  });

  it('gets nothing after dispose()', async () => {
    const { circuitMetrics, call } = await setUp();
    circuitMetrics.dispose();
    expect([await eventsOf(call), await eventsOf(call)]).toEqual([[], []]);
  });
});
