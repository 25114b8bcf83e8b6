import {
  CircuitOptionsError,
  CircuitStateProvider,
  IsolatedCircuitError,
  ManualControl,
  OriginCircuit,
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
import { ORIGIN, stubClient } from '../support/stub-client';

describe('a circuit worked by hand', () => {
  it('reports open(), isolate() and close() as manual, with no outcome', () => {
    const log = jest.fn();
    const { circuit } = rig({ onOpened: log, onClosed: log });
    circuit.open(300);
    circuit.isolate();
    circuit.close();
    const event = { context: { name: 'db' }, manual: true };
    expect(log.mock.calls.flat()).toStrictEqual([
      { ...event, breakDuration: 300, reason: 'manual', summary: 'It was opened by hand.' },
      {
        ...event,
        breakDuration: Infinity,
        reason: 'manual',
        summary: 'It is isolated by hand, until close() is called.',
      },
      event,
    ]);
  });

  it('breaks for the time given to open(), else for breakDuration, and then probes', () => {
    const { circuit } = rig({ breakDuration: 700 });
    circuit.open();
    expect(refusal(circuit).retryAfter).toBe(700);
    circuit.open(30);
    expect(refusal(circuit).retryAfter).toBe(30);
    circuit.open(0);
    succeed(circuit);
    expect(circuit.state).toBe('closed');
  });

  it.each([-1, NaN, Infinity, '30', null])('refuses open(%p), and stays closed', (ms) => {
    const { circuit } = rig();
    expect(() => circuit.open(ms as number)).toThrow(CircuitOptionsError);
    expect(() => circuit.open(ms as number)).toThrow('ms must be');
    expect(circuit.state).toBe('closed');
  });

  it('keeps its count of failed probes through open()', () => {
    const { circuit } = dueRig({ breakDurationGenerator: (it) => 100 + it.halfOpenAttempts });
    fail(circuit);
    circuit.open();
    expect(refusal(circuit).retryAfter).toBe(101);
  });

  it('stays isolated through time, open() and another isolate(), and reports none', () => {
    const { circuit, clock, transitions } = rig();
    circuit.isolate();
    clock.advance(365 * 86_400_000);
    circuit.open(0);
    circuit.isolate();
    expect(refusal(circuit)).toBeInstanceOf(IsolatedCircuitError);
    expect(circuit.snapshot()).not.toHaveProperty('retryAfter');
    expect(transitions).toEqual(['opened']);
  });

  it.each([2, 3])('starts afresh when closed after %i failures of 3', (failures) => {
    const { circuit } = rig({ threshold: 3 });
    fail(circuit, failures);
    circuit.close();
    expect([circuit.lastHandled, circuit.snapshot().calls]).toEqual([undefined, 0]);
    expect(failuresToOpen(circuit)).toBe(3);
  });
});

describe('a ManualControl', () => {
  function isolatedControl() {
    const control = new ManualControl();
    control.isolate();
    return control;
  }

  it('starts closed, and closes a circuit that failures opened', () => {
    const manualControl = new ManualControl();
    const { circuit } = openRig({ manualControl });
    expect(manualControl.isIsolated).toBe(false);
    manualControl.close();
    expect(circuit.state).toBe('closed');
  });

  it("leaves alone the registry's circuits that are not attached to it", () => {
    const manualControl = new ManualControl();
    const { registry } = rig({ manualControl });
    const other = registry.circuit('other');
    manualControl.isolate();
    expect(other.state).toBe('closed');
  });

  it('reports a circuit that joins it while isolated as opened, once', () => {
    const [manualControl, onOpened] = [isolatedControl(), jest.fn()];
    rig({ manualControl, onOpened });
    manualControl.isolate();
    expect(onOpened.mock.calls).toEqual([
      [
        {
          context: { name: 'db' },
          breakDuration: Infinity,
          manual: true,
          reason: 'manual',
          summary: 'It is isolated by hand, until close() is called.',
        },
      ],
    ]);
  });

  it.each(['client', 'registry'])("reaches the future origins of a %s's", async (layer) => {
    const options = { manualControl: isolatedControl() };
    const { registry } = registryRig({ circuit: layer === 'registry' ? options : {} });
    const call = stubClient(registry, layer === 'client' ? options : {});
    expect(await call(200)).toBeInstanceOf(IsolatedCircuitError);
    options.manualControl.close();
    expect(await call(200)).toBe(200);
  });

  it('lets circuit.close() free one circuit until its next command', async () => {
    const manualControl = isolatedControl();
    const { registry } = registryRig();
    const [call, other] = [stubClient(registry, { manualControl }), { origin: 'http://b.test' }];
    await call(200);
    registry.get(ORIGIN)?.close();
    expect(await stubClient(registry, { manualControl })(200)).toBe(200);
    expect(await call(200, other)).toBeInstanceOf(IsolatedCircuitError);
    manualControl.isolate();
    expect(await call(200)).toBeInstanceOf(IsolatedCircuitError);
  });

  it('loses a circuit whose options name another, and keeps one whose options still name it', () => {
    const [first, second] = [new ManualControl(), new ManualControl()];
    const { circuit, registry } = rig({ manualControl: first });
    registry.circuit('db', { manualControl: second });
    first.isolate();
    expect(circuit.state).toBe('closed');
    second.isolate();
    first.close();
    expect(circuit.state).toBe('isolated');
    circuit.close();
    registry.circuit('db', { manualControl: second, threshold: 2 });
    expect(circuit.state).toBe('closed');
  });

  describe('that a circuit left while it was isolated', () => {
    function left() {
      const manualControl = isolatedControl();
      const { circuit, registry } = rig({ manualControl });
      registry.circuit('db', {});
      return { manualControl, circuit };
    }

    it('still ends that isolation, and no later one', () => {
      const { manualControl, circuit } = left();
      manualControl.isolate();
      manualControl.close();
      expect(circuit.state).toBe('closed');
      circuit.isolate();
      manualControl.close();
      expect(circuit.state).toBe('isolated');
    });

    it('does not touch the circuit once it has moved on', () => {
      const { manualControl, circuit } = left();
      circuit.close();
      circuit.open();
      manualControl.isolate();
      manualControl.close();
      expect(circuit.state).toBe('open');
    });
  });

  it('obeys the later command when a callback countermands it', () => {
    const manualControl = new ManualControl();
    const circuits = [
      new OriginCircuit({ manualControl, onOpened: () => manualControl.close() }),
      new OriginCircuit({ manualControl }),
    ];
    manualControl.isolate();
    expect(manualControl.isIsolated).toBe(false);
    expect(circuits.map(({ state }) => state)).toEqual(['closed', 'closed']);
  });
});

describe('a CircuitStateProvider', () => {
  it('follows a circuit of a registry, through new options and a deletion', () => {
    const stateProvider = new CircuitStateProvider();
    const { registry } = openRig({ stateProvider });
    registry.circuit('db', { stateProvider, threshold: 2 });
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual(['open', 'Error']);
    registry.delete('db');
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual([undefined, undefined]);
    registry.circuit('db');
    expect(stateProvider.state).toBe('closed');
  });

  it('will not serve another name, or the same name in another registry', () => {
    const stateProvider = new CircuitStateProvider();
    const { registry } = rig({ stateProvider });
    expect(() => registry.circuit('other', { stateProvider })).toThrow(/already serves another/);
    expect(() => rig({ stateProvider })).toThrow(/already serves another/);
  });

  it('stays free when the options beside it are rejected', () => {
    const stateProvider = new CircuitStateProvider();
    expect(() => new OriginCircuit({ stateProvider, threshold: 0 })).toThrow(CircuitOptionsError);
    expect(stateProvider.state).toBeUndefined();
  });

  it('is taken by a client only beside a fixed name', async () => {
    const [{ registry }, stateProvider] = [registryRig(), new CircuitStateProvider()];
    for (const name of [undefined, () => 'api']) {
      expect(() => stubClient(registry, { stateProvider, name })).toThrow(/with a string name/);
    }
    await stubClient(registry, { stateProvider, name: 'api', threshold: 1 })(503);
    expect(stateProvider.state).toBe('open');
  });
});
