import {
  CircuitBreakerRegistry,
  CircuitOptionsError,
  CircuitStateProvider,
  defaultRegistry,
  ManualClock,
  ManualControl,
} from 'ofetch-breaker';
import {
  dueRig,
  fail,
  failuresToOpen,
  openRig,
  refusal,
  registryRig,
  rig,
  succeed,
} from '../support/circuit-rig';
import { stubClient } from '../support/stub-client';
import { secondCopy } from '../support/second-copy';

describe('a registry', () => {
  it('gets or creates circuits, and lists them oldest first', () => {
    const registry = new CircuitBreakerRegistry();
    expect([registry.get('b'), registry.size]).toEqual([undefined, 0]);
    const [b, a] = [registry.circuit('b'), registry.circuit('__proto__')];
    expect(registry.circuit('b')).toBe(b);
    expect(registry.get('__proto__')).toBe(a);
    expect([...registry].map(({ name }) => name)).toEqual(['b', '__proto__']);
    expect(registry.size).toBe(2);
  });

  it('keeps its circuits apart from each other, and from those of another registry', () => {
    const { registry } = openRig();
    expect([registry.circuit('other').state, rig().circuit.state]).toEqual(['closed', 'closed']);
  });

  it('forgets a deleted circuit with its options, and says whether there was one', () => {
    const { registry } = openRig();
    expect([registry.delete('db'), registry.delete('db'), registry.size]).toEqual([true, false, 0]);
    expect(failuresToOpen(registry.circuit('db'))).toBe(5);
  });

  it.each([
    [{ maxCircuits: 0 }, 'maxCircuits must be an integer'],
    [{ clock: {} }, 'clock must be'],
    [{ threshold: 3 }, '"threshold" is not an option'],
    [{ circuit: null }, 'must be an object, got null'],
    [{ circuit: { name: 'db' } }, 'name must be left out of a registry'],
    [{ circuit: { stateProvider: new CircuitStateProvider() } }, 'stateProvider must be left out'],
    [null, 'must be an object, got null'],
  ])('rejects the options %j', (options, problem) => {
    expect(() => new CircuitBreakerRegistry(options as never)).toThrow(problem);
  });

  it.each([
    ['', undefined],
    [7, undefined],
    ['db', { name: 'other' }],
    ['db', { threshold: 0 }],
    ['db', null],
  ])('rejects circuit(%p, %j), and makes nothing', (name, options) => {
    const { registry } = registryRig();
    expect(() => registry.circuit(name as string, options as never)).toThrow(CircuitOptionsError);
    expect(registry.size).toBe(0);
  });

  it.each(['db', undefined])("takes the name %p among db's options", (name) => {
    const stateProvider = new CircuitStateProvider();
    rig({ name, stateProvider });
    expect(stateProvider.state).toBe('closed');
  });
});

describe('configure', () => {
  it('replaces the layer under present and future circuits, and keeps their state', () => {
    const { registry } = registryRig({ circuit: { threshold: 9, breakDuration: 700 } });
    const [present, own] = [registry.circuit('present'), registry.circuit('own', { threshold: 4 })];
    fail(present, 2);
    registry.configure({ threshold: 3 });
    expect([present, own, registry.circuit('future')].map(failuresToOpen)).toEqual([1, 4, 3]);
    expect(present.options.breakDuration).toBe('auto');
  });

  it("keeps the registry's clock, and a break that has begun", () => {
    const { circuit, registry, clock } = openRig();
    registry.configure({ breakDuration: 10 });
    clock.advance(1000);
    expect(refusal(circuit).retryAfter).toBe(4000);
  });

  it('attaches every circuit to a control that it names', () => {
    const [{ circuit, registry }, manualControl] = [rig(), new ManualControl()];
    registry.configure({ manualControl });
    manualControl.isolate();
    expect(circuit.state).toBe('isolated');
  });

  it('changes nothing when it rejects the options', () => {
    const { registry } = registryRig({ circuit: { threshold: 2 } });
    const options = { threshold: 3, stateProvider: new CircuitStateProvider() };
    expect(() => registry.configure(options)).toThrow(CircuitOptionsError);
    expect(failuresToOpen(registry.circuit('db'))).toBe(2);
  });
});

describe('reset', () => {
  it('silently clears states, isolation, evidence and totals', () => {
    const { registry, transitions } = openRig();
    const manualControl = new ManualControl();
    registry.circuit('by hand').isolate();
    registry.circuit('by control', { manualControl });
    manualControl.isolate();
    transitions.length = 0;
    registry.reset();
    const { circuit: fresh } = rig();
    expect([...registry].map((circuit) => circuit.snapshot())).toEqual(
      ['db', 'by hand', 'by control'].map((name) => ({ ...fresh.snapshot(), name })),
    );
    expect(transitions).toEqual([]);
  });

  it('keeps options and listeners', () => {
    const { circuit, registry, transitions } = openRig();
    registry.reset();
    expect(failuresToOpen(circuit)).toBe(1);
    expect(transitions).toEqual(['opened', 'opened']);
  });

  it('voids a probe in flight, which the new totals leave out', () => {
    const { circuit, registry } = dueRig();
    const probe = circuit.acquire();
    registry.reset();
    probe.fail(new Error('down'));
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 0, totals: { failure: 0 } });
  });
});

describe("a circuit's snapshot", () => {
  it('is plain JSON, and a copy', () => {
    const { circuit } = rig({ breakDuration: 5000, threshold: 2, clock: new ManualClock() });
    succeed(circuit);
    circuit.acquire().release();
    fail(circuit, 2);
    circuit.snapshot().totals.success = 99;
    refusal(circuit);
    expect(circuit.snapshot()).toStrictEqual({
      name: 'db',
      state: 'open',
      retryAfter: 5000,
      reason: 'failures',
      calls: 3,
      failures: 2,
      totals: { success: 1, failure: 2, ignored: 1, refused: 1 },
      lastHandled: 'Error',
    });
  });
});

describe('defaultRegistry', () => {
  it("is one object for two loaded copies, and works with the other copy's parts", () => {
    const otherCopy = secondCopy();
    const [manualControl, stateProvider] = [
      new otherCopy.ManualControl(),
      new otherCopy.CircuitStateProvider(),
    ];
    expect(otherCopy.defaultRegistry).toBe(defaultRegistry);
    const circuit = defaultRegistry.circuit('db', { manualControl, stateProvider });
    manualControl.isolate();
    expect(stateProvider.state).toBe('isolated');
    expect(refusal(circuit)).toBeInstanceOf(otherCopy.IsolatedCircuitError);
  });
});

describe('JSON.stringify', () => {
  it('gives the snapshot of a circuit, and one of a registry that restores', () => {
    const registry = new CircuitBreakerRegistry();
    const circuit = registry.circuit('db');
    circuit.isolate();
    expect(JSON.parse(JSON.stringify([...registry]))).toStrictEqual([circuit.snapshot()]);

    const other = new CircuitBreakerRegistry();
    other.restore(JSON.parse(JSON.stringify(registry)));
    expect(other.get('db')?.state).toBe('isolated');
  });
});

describe('a name that is an origin', () => {
  it.each(['http://api.test/', 'HTTP://API.test', 'http://api.test:80/'])(
    'written as %s is the circuit that clients use',
    async (name) => {
      const { registry } = registryRig();
      registry.override(name, { breakDuration: 700 });
      registry.circuit(name).open();
      expect(await stubClient(registry)(200)).toMatchObject({ retryAfter: 700 });
      expect([registry.get(name)?.name, registry.delete(name), registry.size]).toEqual([
        'http://api.test',
        true,
        0,
      ]);
    },
  );

  it.each([
    'http://api.test/users',
    'http://api.test/?a',
    'http://user@api.test/',
    'http://[/',
    'Api/',
  ])('is no more than that: %s stays as it is', (name) => {
    expect(registryRig().registry.circuit(name).name).toBe(name);
  });
});
