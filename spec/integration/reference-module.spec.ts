// The behaviour of PuduLangResilience.CircuitBreaker, under the headings of its own description.
import {
  BrokenCircuitError,
  CircuitOptionsError,
  CircuitStateProvider,
  defaults,
  IsolatedCircuitError,
  ManualControl,
  OriginCircuit,
  validate,
} from 'ofetch-breaker';
import {
  dueRig,
  fail,
  hang,
  openRig,
  play,
  refusal,
  rig,
  statusError,
  succeed,
  throwing,
} from '../support/circuit-rig';
import { rejection } from '../support/rejection';

describe('reference module: interface', () => {
  it('has four states: closed, open, half-open and isolated', () => {
    const { circuit, clock } = rig({ threshold: 1 });
    const steps = [
      () => fail(circuit),
      () => (clock.advance(5000), circuit.acquire()),
      () => circuit.isolate(),
    ];
    const states = [circuit.state, ...steps.map((step) => (step(), circuit.state))];
    expect(states).toEqual(['closed', 'open', 'half-open', 'isolated']);
  });

  it('opens on failureRatio, once samplingDuration holds minimumThroughput calls', () => {
    const { circuit, clock } = rig({
      failureRatio: 0.75,
      minimumThroughput: 4,
      samplingDuration: 1000,
    });
    play(circuit, 'xxx');
    clock.advance(1000);
    play(circuit, '.xx');
    expect(circuit.state).toBe('closed');
    fail(circuit);
    expect(circuit.state).toBe('open');
  });

  it('lets shouldHandle say which results and errors are failures', async () => {
    const { circuit } = rig({ threshold: 1, shouldHandle: ({ type }) => type === 'result' });
    await rejection(circuit.execute(throwing()));
    expect(circuit.state).toBe('closed');
    await circuit.execute(() => 'stale');
    expect(circuit.state).toBe('open');
  });

  it('has defaults that validate', () => {
    expect(validate(defaults())).toEqual([]);
  });

  it('shows the state and the last handled outcome through a state provider', () => {
    const stateProvider = new CircuitStateProvider();
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual([undefined, undefined]);
    const circuit = new OriginCircuit({ stateProvider, threshold: 1 });
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual(['closed', undefined]);
    fail(circuit);
    expect([stateProvider.state, stateProvider.lastHandled]).toEqual(['open', 'Error']);
  });

  it('gives onOpened and the opened event the context, outcome, break and manual flag', async () => {
    const [onOpened, listener, error] = [jest.fn(), jest.fn(), new Error('down')];
    const { circuit, registry } = rig({ threshold: 1, breakDuration: 700, onOpened });
    registry.on('opened', listener);
    await rejection(circuit.execute(throwing(error), { data: 7 }));
    const opening = {
      context: { name: 'db', data: 7 },
      outcome: { type: 'error', error },
      breakDuration: 700,
      reason: 'failures',
      summary: '1 call failed (Error).',
      manual: false,
    };
    expect(onOpened.mock.calls).toEqual([[opening]]);
    expect(listener.mock.calls).toEqual([[opening]]);
  });

  it('gives onClosed and the closed event the context, outcome and manual flag', async () => {
    const [onClosed, listener] = [jest.fn(), jest.fn()];
    const { circuit, registry } = dueRig({ onClosed });
    registry.on('closed', listener);
    await circuit.execute(() => 'well', { data: 7 });
    const closing = {
      context: { name: 'db', data: 7 },
      outcome: { type: 'result', result: 'well' },
      manual: false,
    };
    expect(onClosed.mock.calls).toEqual([[closing]]);
    expect(listener.mock.calls).toEqual([[closing]]);
  });
});

describe('reference module: algorithm', () => {
  it('computes admission as one step: of 50 calls at once, one is the probe', async () => {
    const { circuit } = dueRig();
    const callback = jest.fn();
    await Promise.allSettled(Array.from({ length: 50 }, () => circuit.execute(callback)));
    expect(callback).toHaveBeenCalledTimes(1);
  });

  it('refuses with IsolatedCircuitError when isolated', () => {
    const { circuit } = rig();
    circuit.isolate();
    expect(refusal(circuit)).toBeInstanceOf(IsolatedCircuitError);
  });

  it('blocks with BrokenCircuitError and retryAfter when open', () => {
    const { circuit, clock } = openRig();
    clock.advance(1200);
    expect(refusal(circuit)).toMatchObject({ name: 'BrokenCircuitError', retryAfter: 3800 });
  });

  it('calls onHalfOpened and reports halfOpened before the probe runs', async () => {
    const log = jest.fn();
    const { circuit, registry } = dueRig({ onHalfOpened: log });
    registry.on('halfOpened', log);
    await circuit.execute(() => log('probe'), { data: 7 });
    const context = { name: 'db', data: 7 };
    expect(log.mock.calls).toEqual([[context], [{ context }], ['probe']]);
  });

  it('records an unhandled outcome as a success, which closes a half-open circuit', () => {
    const { circuit } = dueRig();
    fail(circuit, 1, statusError(404));
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', totals: { success: 1 } });
  });

  it('records a handled outcome as a failure, and breaks for breakDuration', () => {
    const { circuit } = openRig({ breakDuration: 250 });
    expect(circuit.snapshot()).toMatchObject({ state: 'open', failures: 1, retryAfter: 250 });
  });

  it('calls the generator inside the transition, on the counts that caused it', () => {
    const seen: unknown[] = [];
    const { circuit, transitions } = rig({
      minimumThroughput: 4,
      breakDurationGenerator: (args) => (seen.push(args, [...transitions]), 123),
    });
    play(circuit, '.xxx');
    expect(seen).toEqual([
      { failureRate: 0.75, failureCount: 3, halfOpenAttempts: 0, context: { name: 'db' } },
      [],
    ]);
    expect(refusal(circuit).retryAfter).toBe(123);
  });

  it('isolates and closes every circuit of a manual control, and reports each as manual', () => {
    const [manualControl, onOpened, onClosed] = [new ManualControl(), jest.fn(), jest.fn()];
    const circuits = ['a', 'b'].map(
      (name) => new OriginCircuit({ name, manualControl, onOpened, onClosed }),
    );
    const states = () => [manualControl.isIsolated, ...circuits.map(({ state }) => state)];
    const events = circuits.map(({ name }) => ({ context: { name }, manual: true }));

    manualControl.isolate();
    expect(states()).toEqual([true, 'isolated', 'isolated']);
    expect(onOpened.mock.calls.flat()).toStrictEqual(
      events.map((event) => ({
        ...event,
        breakDuration: Infinity,
        reason: 'manual',
        summary: 'It is isolated by hand, until close() is called.',
      })),
    );

    manualControl.close();
    expect(states()).toEqual([false, 'closed', 'closed']);
    expect(onClosed.mock.calls.flat()).toStrictEqual(events);
  });

  it('shares one circuit between all the call sites that share the value', async () => {
    const { circuit } = rig({ threshold: 2 });
    await rejection(circuit.wrap(throwing())());
    await rejection(circuit.execute(throwing()));
    expect(circuit.state).toBe('open');
  });
});

describe('reference module: prohibited paths', () => {
  it.each(['open', 'isolate'] as const)('never runs the callback after %s()', async (command) => {
    const { circuit } = rig();
    const callback = jest.fn();
    circuit[command]();
    expect(await rejection(circuit.execute(callback))).toBeInstanceOf(BrokenCircuitError);
    expect(callback).not.toHaveBeenCalled();
  });

  it('never runs a callback beside the single half-open probe', async () => {
    const { circuit } = dueRig();
    const callback = jest.fn();
    hang(circuit);
    expect(await rejection(circuit.execute(callback))).toBeInstanceOf(BrokenCircuitError);
    expect(callback).not.toHaveBeenCalled();
  });

  it('makes attaching a state provider twice a validation problem', () => {
    const stateProvider = new CircuitStateProvider();
    expect(validate({ stateProvider })).toEqual([]);
    new OriginCircuit({ stateProvider });
    expect(validate({ stateProvider })).toEqual([
      expect.stringMatching(/^stateProvider .*already serves another/),
    ]);
    expect(() => new OriginCircuit({ stateProvider })).toThrow(CircuitOptionsError);
  });
});

describe('reference module: edge cases', () => {
  it('leaves a cancellation unhandled by default, and counts it as a success', async () => {
    const { circuit } = rig({ threshold: 1 });
    const controller = new AbortController();
    const call = hang(circuit, { signal: controller.signal });
    controller.abort();
    await call.fail(controller.signal.reason);
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 1, failures: 0 });
  });

  it('starts a circuit isolated when its control already is', () => {
    const manualControl = new ManualControl();
    manualControl.isolate();
    expect(new OriginCircuit({ manualControl }).state).toBe('isolated');
  });

  it('reports nothing when a closed circuit is closed', () => {
    const [manualControl, onClosed] = [new ManualControl(), jest.fn()];
    const { circuit, transitions } = rig({ manualControl, onClosed });
    succeed(circuit);
    manualControl.close();
    circuit.close();
    expect(onClosed).not.toHaveBeenCalled();
    expect(transitions).toEqual([]);
  });
});
