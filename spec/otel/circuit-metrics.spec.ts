import { metrics } from '@opentelemetry/api';
import { DataPointType, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import {
  CircuitBreakerRegistry,
  ManualClock,
  ResilientFetchClient,
  type RegistryOptions,
} from 'ofetch-breaker';
import { CircuitMetrics } from 'ofetch-breaker/otel';
import { rejection } from '../support/rejection';

const NO_STATE = { closed: 0, open: 0, 'half-open': 0, isolated: 0 };
const NO_OPENINGS = {
  failures: 0,
  'failure-ratio': 0,
  hang: 0,
  overload: 0,
  relapse: 0,
  probe: 0,
  fleet: 0,
  manual: 0,
};
const AT_REST = {
  limit: 0,
  parts: 0,
  part_openings: 0,
  in_flight: 0,
  oldest_call: 0,
  usual_latency: 0,
  patience: 60_000,
};
const NO_CALLS = { success: 0, failure: 0, ignored: 0, refused: 0 };

class Reader extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}

  async instruments() {
    const { resourceMetrics, errors } = await this.collect();
    expect(errors).toEqual([]);
    return resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
  }

  /** Every data point, as `{ [circuit]: { [instrument]: value or { [state or outcome]: value } } }`. */
  async circuits() {
    const circuits = Object.create(null);
    for (const { descriptor, dataPoints } of await this.instruments()) {
      const instrument = descriptor.name.replace('circuit_breaker.', '');
      for (const { attributes, value } of dataPoints) {
        const circuit = (circuits[String(attributes.circuit)] ??= {});
        const key = attributes.outcome ?? attributes.state ?? attributes.reason;
        circuit[instrument] = key ? { ...circuit[instrument], [String(key)]: value } : value;
      }
    }
    return circuits;
  }
}

function setUp(options?: RegistryOptions, before?: (registry: CircuitBreakerRegistry) => void) {
  const clock = new ManualClock();
  const registry = new CircuitBreakerRegistry({
    clock,
    circuit: { threshold: 2, breakDuration: 5000 },
    ...options,
  });
  before?.(registry);
  const reader = new Reader();
  const meter = new MeterProvider({ readers: [reader] }).getMeter('spec');
  const circuitMetrics = new CircuitMetrics(registry, { meter });
  const succeed = (name: string) => registry.circuit(name).acquire().succeed();
  const fail = (name: string) => registry.circuit(name).acquire().fail(new Error('down'));
  return { clock, registry, reader, meter, circuitMetrics, succeed, fail };
}

function fillLabels(registry: CircuitBreakerRegistry) {
  for (let i = 0; registry.size < 200; i++) registry.circuit(`tenant ${i}`);
}

describe('CircuitMetrics', () => {
  it('makes its gauges and counters', async () => {
    const { registry, reader } = setUp();
    registry.circuit('db');
    const counter = { dataPointType: DataPointType.SUM, isMonotonic: true };
    const gauge = { dataPointType: DataPointType.GAUGE };

    expect(await reader.instruments()).toMatchObject([
      { descriptor: { name: 'circuit_breaker.state' }, ...gauge },
      { descriptor: { name: 'circuit_breaker.calls' }, ...counter },
      { descriptor: { name: 'circuit_breaker.transitions' }, ...counter },
      { descriptor: { name: 'circuit_breaker.failure_rate' }, ...gauge },
      { descriptor: { name: 'circuit_breaker.openings' }, ...counter },
      { descriptor: { name: 'circuit_breaker.limit' }, ...gauge },
      { descriptor: { name: 'circuit_breaker.parts' }, ...gauge },
      { descriptor: { name: 'circuit_breaker.part_openings' }, ...counter },
      { descriptor: { name: 'circuit_breaker.in_flight' }, ...gauge },
      ...['oldest_call', 'usual_latency', 'patience'].map((name) => ({
        descriptor: { name: `circuit_breaker.${name}`, unit: 'ms' },
        ...gauge,
      })),
    ]);
  });

  it("gives explain()'s numbers, and counts the parts", async () => {
    const { clock, registry, reader } = setUp({ circuit: {} });
    const db = registry.circuit('db');
    const query = (table: string) =>
      db.execute(() => (table === 'orders' ? Promise.reject('down') : clock.advance(40)), {
        traits: { table },
        fallback: () => {},
      });
    for (let round = 0; round < 6; round++)
      for (const table of ['orders', 'users']) await query(table);
    void db.execute(() => new Promise(() => {}));
    clock.advance(700);
    expect((await reader.circuits()).db).toMatchObject({
      parts: 1,
      part_openings: 1,
      in_flight: 1,
      oldest_call: 700,
      usual_latency: 40,
      patience: 5000,
    });
  });

  it('gives a dry run series of its own, which leave the others at rest', async () => {
    const { registry, reader, fail } = setUp();
    fail('db');
    await reader.instruments();
    registry.override('db', { observeOnly: true });
    for (let call = 0; call < 4; call++) fail('db');
    const raised = (await reader.instruments())
      .slice(0, 2)
      .flatMap(({ dataPoints }) =>
        dataPoints.filter(({ value }) => value).map(({ attributes, value }) => [attributes, value]),
      );
    expect(raised).toEqual([
      [{ circuit: 'db', dry_run: true, state: 'open' }, 1],
      [{ circuit: 'db', outcome: 'failure' }, 1],
      [{ circuit: 'db', dry_run: true, outcome: 'failure' }, 1],
      [{ circuit: 'db', dry_run: true, outcome: 'refused' }, 3],
    ]);
  });

  it('reports zeros for a new circuit, so that its first failure is an increase', async () => {
    const { registry, reader } = setUp();
    registry.circuit('db');
    expect(await reader.circuits()).toEqual({
      db: {
        state: { ...NO_STATE, closed: 1 },
        calls: NO_CALLS,
        transitions: NO_STATE,
        openings: NO_OPENINGS,
        ...AT_REST,
        failure_rate: 0,
      },
    });
  });

  it('follows a circuit through an outage', async () => {
    const { clock, registry, reader, succeed, fail } = setUp();
    const db = registry.circuit('db');
    succeed('db');
    succeed('db');
    db.acquire().release();
    fail('db');
    fail('db');
    await rejection(db.execute(() => {}));
    expect((await reader.circuits()).db).toEqual({
      state: { ...NO_STATE, open: 1 },
      calls: { success: 2, failure: 2, ignored: 1, refused: 1 },
      transitions: { ...NO_STATE, open: 1 },
      openings: { ...NO_OPENINGS, failures: 1 },
      ...AT_REST,
      failure_rate: 0.5,
    });

    clock.advance(5000);
    fail('db');
    clock.advance(5000);
    const probe = db.acquire();
    expect((await reader.circuits()).db.state).toEqual({ ...NO_STATE, 'half-open': 1 });

    probe.succeed();
    db.isolate();
    expect((await reader.circuits()).db).toEqual({
      state: { ...NO_STATE, isolated: 1 },
      calls: { success: 3, failure: 3, ignored: 1, refused: 1 },
      transitions: { open: 2, 'half-open': 2, closed: 1, isolated: 1 },
      openings: { ...NO_OPENINGS, failures: 1, probe: 1, manual: 1 },
      ...AT_REST,
      failure_rate: 0,
    });
  });

  it('counts one transition to half-open, however many probes must pass', async () => {
    const { registry, reader, succeed } = setUp({ circuit: { successThreshold: 3 } });
    registry.circuit('db').open(0);
    for (let probe = 0; probe < 3; probe++) succeed('db');
    expect((await reader.circuits()).db.transitions).toMatchObject({ 'half-open': 1, closed: 1 });
  });

  it('lets the failure rate of an idle circuit expire with its window', async () => {
    const { clock, reader, fail } = setUp();
    fail('db');
    expect((await reader.circuits()).db.failure_rate).toBe(1);
    clock.advance(10_000);
    expect((await reader.circuits()).db.failure_rate).toBe(0);
  });

  it('reports the circuits and calls from before it was made', async () => {
    const { reader } = setUp({}, (registry) => registry.circuit('db').acquire().succeed());
    expect((await reader.circuits()).db.calls.success).toBe(1);
  });

  it('adds no clock reading to a closed call, as timing it would', async () => {
    const now = jest.fn(() => 0);
    const readingsForOneCall = (registry: CircuitBreakerRegistry) => {
      const circuit = registry.circuit('db');
      now.mockClear();
      circuit.acquire().succeed();
      return now.mock.calls.length;
    };
    expect(readingsForOneCall(setUp({ clock: { now } }).registry)).toBe(
      readingsForOneCall(new CircuitBreakerRegistry({ clock: { now } })),
    );
  });

  it('shows a relapse, and the cap for as long as it applies', async () => {
    const { clock, registry, reader, succeed, fail } = setUp({ circuit: {} });
    const db = registry.circuit('db');
    for (let opening = 0; opening < 2; opening++) {
      while (db.state === 'closed') fail('db');
      clock.advance(db.snapshot().retryAfter!);
      succeed('db');
    }
    expect((await reader.circuits()).db).toMatchObject({ openings: { relapse: 1 }, limit: 1 });
    clock.advance(60_000);
    expect((await reader.circuits()).db.limit).toBe(0);
  });

  it('has gauges at 0 and counters at rest after dispose(), which can be called twice', async () => {
    const { reader, circuitMetrics, succeed, fail } = setUp();
    fail('db');
    fail('db');
    await reader.circuits();
    circuitMetrics.dispose();
    circuitMetrics.dispose();
    succeed('cache');

    const circuits = await reader.circuits();
    expect(Object.keys(circuits)).toEqual(['db']);
    expect(circuits.db).toMatchObject({ state: NO_STATE, failure_rate: 0, calls: { failure: 2 } });
  });

  it('uses the global meter provider by default', async () => {
    const reader = new Reader();
    const registry = new CircuitBreakerRegistry();
    metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
    new CircuitMetrics(registry);
    metrics.disable();
    registry.circuit('db');
    expect(Object.keys(await reader.circuits())).toEqual(['db']);
  });

  it('lists every problem with its arguments', () => {
    const options = { meter: new MeterProvider(), metre: 1 };
    expect(() => new CircuitMetrics(undefined as never, options as never)).toThrow(
      /registry must be.*\n- meter must be an OpenTelemetry Meter.*\n- "metre" is not an option/,
    );
  });
});

describe('two on one meter', () => {
  it('add up a name that both of their registries have, and one can leave', async () => {
    const { reader, meter, succeed } = setUp();
    const other = new CircuitBreakerRegistry();
    const second = new CircuitMetrics(other, { meter });
    succeed('db');
    other.circuit('db').acquire().succeed();
    other.circuit('db').open();
    expect((await reader.circuits()).db).toMatchObject({
      state: { closed: 1, open: 1 },
      calls: { success: 2 },
    });

    second.dispose();
    succeed('db');
    expect((await reader.circuits()).db).toMatchObject({
      state: { closed: 1, open: 0 },
      calls: { success: 3 },
    });
  });

  it('count one registry once, side by side or one after the other', async () => {
    const { registry, reader, meter, circuitMetrics, succeed } = setUp();
    const second = new CircuitMetrics(registry, { meter });
    succeed('db');
    registry.circuit('db').open(0);
    circuitMetrics.dispose();
    succeed('db');
    second.dispose();
    new CircuitMetrics(registry, { meter });
    succeed('db');

    expect((await reader.circuits()).db).toMatchObject({
      state: { closed: 1 },
      calls: { success: 3 },
      transitions: { open: 1, closed: 1 },
    });
  });
});

describe('past 200 circuits', () => {
  it('the rest are summed under "other"', async () => {
    const { registry, reader, succeed, fail } = setUp({}, fillLabels);
    expect(await reader.circuits()).not.toHaveProperty('other');

    for (const name of ['a', 'b', 'b']) succeed(name);
    for (const name of ['a', 'c', 'c']) fail(name);
    registry.circuit('tenant 199').isolate();

    const circuits = await reader.circuits();
    expect(Object.keys(circuits)).toHaveLength(201);
    expect(circuits['tenant 199'].state.isolated).toBe(1);
    expect(circuits.other).toEqual({
      state: { ...NO_STATE, closed: 2, open: 1 },
      calls: { ...NO_CALLS, success: 3, failure: 3 },
      transitions: { ...NO_STATE, open: 1 },
      openings: { ...NO_OPENINGS, failures: 1 },
      ...AT_REST,
      failure_rate: 0.5,
    });
  });

  it('a circuit that is really named "other" keeps a series of its own', async () => {
    const { registry, reader, succeed, fail } = setUp();
    fail('other');
    succeed('_other');
    succeed('__proto__');
    fillLabels(registry);
    registry.circuit('late').acquire().release();

    const circuits = await reader.circuits();

    expect(circuits._other.calls).toEqual({ ...NO_CALLS, failure: 1 });
    expect(circuits.__other.calls).toEqual({ ...NO_CALLS, success: 1 });
    expect(circuits['__proto__'].calls).toEqual({ ...NO_CALLS, success: 1 });
    expect(circuits.other.calls).toEqual({ ...NO_CALLS, ignored: 1 });
  });
});

describe('no counter goes down', () => {
  it('while circuits are evicted, and the labels stay bounded', async () => {
    const { registry, reader } = setUp({ maxCircuits: 10 });
    const { fetch } = new ResilientFetchClient({ registry, fetch: async () => new Response() });

    for (let round = 1; round <= 2; round++) {
      for (let i = 0; i < 300; i++) await fetch(`http://tenant-${i}.test`);

      const circuits = await reader.circuits();
      expect(Object.keys(circuits)).toHaveLength(201);
      expect(circuits['http://tenant-0.test'].calls.success).toBe(round);
      expect(circuits.other.calls.success).toBe(100 * round);
      expect(circuits.other.state.closed).toBe(10);
    }
  });

  it('when an open circuit is deleted, and its gauges do not stay open', async () => {
    const { registry, reader, fail } = setUp();
    fail('db');
    fail('db');
    await reader.circuits();

    registry.delete('db');

    expect((await reader.circuits()).db).toEqual({
      state: NO_STATE,
      calls: { ...NO_CALLS, failure: 2 },
      transitions: { ...NO_STATE, open: 1 },
      openings: { ...NO_OPENINGS, failures: 1 },
      ...AT_REST,
      patience: 0,
      failure_rate: 0,
    });
  });

  it('on reset(), which is no transition', async () => {
    const { registry, reader, fail } = setUp();
    fail('db');
    fail('db');
    registry.reset();
    fail('db');

    expect((await reader.circuits()).db).toMatchObject({
      state: { closed: 1 },
      calls: { failure: 3 },
      transitions: { open: 1, closed: 0 },
    });
  });

  it("on restore(), and a snapshot's totals are not counted again", async () => {
    const { registry, reader, succeed } = setUp();
    succeed('db');
    const snapshot = registry.snapshot();
    succeed('db');

    registry.restore(snapshot);
    expect((await reader.circuits()).db.calls.success).toBe(2);

    registry.delete('db');
    registry.restore(snapshot);
    succeed('db');
    expect((await reader.circuits()).db.calls.success).toBe(3);
  });
});
