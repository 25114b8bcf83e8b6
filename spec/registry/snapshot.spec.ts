import {
  IsolatedCircuitError,
  ManualControl,
  ProbeLease,
  type CircuitBreakerRegistry,
  type RegistryOptions,
} from 'ofetch-breaker';
import {
  ABORT,
  dueRig,
  hang,
  fail,
  failuresToOpen,
  openRig,
  play,
  refusal,
  registryRig,
  rig,
  succeed,
  thrownBy,
} from '../support/circuit-rig';
import { ORIGIN, stubClient } from '../support/stub-client';
// Users have stored snapshots like these. Never edit them: a new format gets a file of its own.
import learnt from './snapshot-v1-learnt.json';
import version1 from './snapshot-v1.json';

const TAKEN_AT = version1.circuits[0].takenAt;
const setWallClock = (time: number) => jest.spyOn(Date, 'now').mockReturnValue(time);
const stored = (registry: CircuitBreakerRegistry) =>
  JSON.parse(JSON.stringify(registry.snapshot()));

/** A new registry, on a clock of its own, that restores `snapshot` after `elapsed` milliseconds. */
function restored(snapshot: unknown, elapsed = 0, options?: RegistryOptions) {
  const parts = registryRig(options);
  parts.clock.advance(777_000);
  setWallClock(TAKEN_AT + elapsed);
  parts.registry.restore(snapshot);
  return { ...parts, get: (name = 'db') => parts.registry.get(name)! };
}

beforeEach(() => setWallClock(TAKEN_AT));

describe('a stored snapshot of version 1', () => {
  it('restores whole and in silence, with half-open as open with a probe due', () => {
    const { registry, transitions, errors } = restored(version1);
    expect(registry.snapshot()).toMatchObject({
      circuits: version1.circuits.map((circuit) =>
        circuit.state === 'half-open' ? { ...circuit, state: 'open', retryAfter: 0 } : circuit,
      ),
    });
    expect([transitions, errors]).toEqual([[], []]);
  });

  it('carries on with its streak, its buckets, its break and its failed probes', () => {
    const { get, clock } = restored(version1, 0, {
      circuit: { breakDurationGenerator: ({ halfOpenAttempts }) => 100 + halfOpenAttempts },
    });
    clock.advance(749);
    expect(get('time closed').snapshot().calls).toBe(4);
    clock.advance(1);
    expect(get('time closed').snapshot().calls).toBe(2);
    expect(failuresToOpen(get('time closed'))).toBe(3);

    expect(refusal(get('time open')).retryAfter).toBe(2750);
    clock.advance(2750);
    fail(get('time open'));
    expect(refusal(get('time open')).retryAfter).toBe(103);

    expect(get('time half-open').acquire()).toBeInstanceOf(ProbeLease);
    expect(refusal(get('time isolated'))).toBeInstanceOf(IsolatedCircuitError);
  });

  it('carries on with its calls in their order', () => {
    const circuit = restored(version1, 0, { circuit: { samplingSize: 4 } }).get('count closed');
    succeed(circuit);
    expect(circuit.snapshot()).toMatchObject({ calls: 4, failures: 0 });
  });
});

describe('registry.snapshot', () => {
  it('is { version: 1, circuits }, as plain JSON that shares nothing with the registry', () => {
    const { registry } = openRig();
    registry.circuit('held', { samplingSize: 3 }).isolate();
    const snapshot = registry.snapshot();
    expect(snapshot).toEqual(stored(registry));
    expect(snapshot).toMatchObject({ version: 1, circuits: [{ name: 'db' }, { name: 'held' }] });
    fail(restored(snapshot, 5000).get());
    setWallClock(TAKEN_AT);
    expect(snapshot).toEqual(stored(registry));
  });

  it('lists a count window that has wrapped round from oldest to newest', () => {
    const { circuit, registry } = rig({ samplingSize: 4, failureRatio: 1 });
    play(circuit, '..x.xx');
    expect(stored(registry).circuits[0].window).toEqual({ size: 4, outcomes: '1011' });
  });
});

describe('restore', () => {
  it.each([
    [0, 4000],
    [1500, 2500],
    [86_400_000, 0],
    [-60_000, 4000],
  ])('after %i ms by the wall clock leaves %i of the break', (elapsed, retryAfter) => {
    const { registry, clock } = openRig();
    clock.advance(1000);
    expect(restored(stored(registry), elapsed).get().snapshot()).toMatchObject({
      state: 'open',
      retryAfter,
    });
  });

  it('ages a time window by the wall clock too', () => {
    const snapshot = stored(openRig().registry);
    const calls = [9999, 10_000].map((ms) => restored(snapshot, ms).get().snapshot().calls);
    expect(calls).toEqual([1, 0]);
  });

  it('keeps the options, handles and unnamed circuits of the registry', () => {
    const snapshot = stored(openRig().registry);
    const { circuit, registry } = rig({ threshold: 2 });
    registry.circuit('other').isolate();
    registry.restore(snapshot);
    expect([...registry].map(({ state }) => state)).toEqual(['open', 'isolated']);
    circuit.close();
    expect(failuresToOpen(circuit)).toBe(2);
  });

  it('voids a probe in flight', () => {
    const { circuit, registry } = dueRig();
    const probe = circuit.acquire();
    registry.restore(stored(registry));
    probe.succeed();
    expect(circuit.snapshot()).toMatchObject({ state: 'open', retryAfter: 0 });
  });

  it.each([
    [4, 3],
    [9, 1],
  ])('of a window of 4, before a client that asks for %i, makes %i calls', async (size, calls) => {
    const { registry } = registryRig();
    const call = stubClient(registry, { samplingSize: 4 });
    await Promise.all([call(200), call(503)]);
    const later = restored(stored(registry));
    await stubClient(later.registry, { samplingSize: size })(200);
    expect(later.get(ORIGIN).snapshot().calls).toBe(calls);
  });

  it('gives a circuit in use the window that its options ask for', () => {
    const snapshot = stored(rig({ samplingSize: 2 }).registry);
    const { circuit, registry } = rig();
    registry.restore(snapshot);
    succeed(circuit, 3);
    expect(circuit.snapshot().calls).toBe(3);
  });

  it("does not end a control's isolation, and puts new circuits under the control", () => {
    const [snapshot, manualControl] = [stored(rig().registry), new ManualControl()];
    const { get, registry } = restored(snapshot, 0, { circuit: { manualControl } });
    manualControl.isolate();
    registry.restore(snapshot);
    expect(get().state).toBe('isolated');
  });

  it("does not put a circuit that has its own control under the registry's", () => {
    const manualControl = new ManualControl();
    const { registry } = registryRig({ circuit: { manualControl } });
    const circuit = registry.circuit('db', { manualControl: new ManualControl() });
    registry.restore(stored(registry));
    manualControl.isolate();
    expect(circuit.state).toBe('closed');
  });

  it('keeps within maxCircuits', () => {
    const snapshot = stored(rig().registry);
    snapshot.circuits = [...'abc'].map((name) => ({ ...snapshot.circuits[0], name, kept: false }));
    expect(restored(snapshot, 0, { maxCircuits: 2 }).registry.size).toBe(2);
  });

  const spoilt = (index: number, change: object) => ({
    version: 1,
    circuits: [
      { ...version1.circuits[3], name: 'db' },
      { ...version1.circuits[index], ...change },
    ],
  });
  const buckets = version1.circuits[0].window;

  it.each([
    ['snapshot must be an object', JSON.stringify(version1)],
    ['snapshot must be an object', null],
    ['version must be 1, got 2', { ...version1, version: 2 }],
    ['circuits must be an array', { version: 1 }],
    ['circuits[1].name', spoilt(0, { name: '' })],
    ['circuits[1].state', spoilt(0, { state: 'ajar' })],
    ['circuits[1].retryAfter', spoilt(1, { retryAfter: 1e12 })],
    ['circuits[1].takenAt', spoilt(1, { takenAt: 'yesterday' })],
    ['circuits[1].streak', spoilt(0, { streak: -1 })],
    ['circuits[1].lastHandled', spoilt(0, { lastHandled: 'x'.repeat(201) })],
    ['circuits[1].totals.failure', spoilt(0, { totals: { success: 1 } })],
    ['circuits[1].window.calls', spoilt(0, { window: { ...buckets, calls: [1] } })],
    [
      'circuits[1].window.failures',
      spoilt(0, { window: { ...buckets, calls: Array(10).fill(0) } }),
    ],
    ['circuits[1].window.size', spoilt(4, { window: { size: 1e9, outcomes: '' } })],
    ['circuits[1].window.outcomes', spoilt(4, { window: { size: 2, outcomes: '000' } })],
  ])('throws a TypeError and changes nothing: %s', (problem, snapshot) => {
    const { registry } = openRig();
    const before = stored(registry);
    const error = thrownBy(() => registry.restore(snapshot));
    expect(error).toBeInstanceOf(TypeError);
    expect(error.message).toContain(problem);
    expect(stored(registry)).toEqual(before);
  });
});

describe('a stored snapshot with what its circuits had learnt', () => {
  it('restores whole', () => {
    expect(stored(restored(learnt).registry)).toEqual(learnt);
  });

  it('carries on with its latency, so that it sees a hang in 5 s and not in 60', () => {
    const { get, clock } = restored(learnt);
    for (let call = 0; call < 5; call++) hang(get('healthy'));
    const seen = [2500, 2500].map((ms) => (clock.advance(ms), get('healthy').available));
    expect(seen).toEqual([true, false]);
  });

  it('carries on with its limit and its probation, which end with time', () => {
    const circuit = restored(learnt).get('limited');
    expect([circuit.snapshot().limit, failuresToOpen(circuit)]).toEqual([1, 1]);
    const later = restored(learnt, 60_000).get('limited');
    expect([later.snapshot().limit, failuresToOpen(later)]).toEqual([undefined, 5]);
  });

  it('carries on with its hang, which a cancelled probe does not end', () => {
    const circuit = restored(learnt, 5000).get('hung');
    fail(circuit, 1, ABORT);
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', reason: 'hang' });
  });
});
