import { BrokenCircuitError, IsolatedCircuitError, OriginCircuit } from 'ofetch-breaker';
import { dueRig, fail, openRig, refusal, rig, succeed, throwing } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

const bug = new Error('bug');
const microtasks = () => new Promise((resolve) => setImmediate(resolve));

describe('a callback', () => {
  it('runs after the state has changed', () => {
    const states: string[] = [];
    const note = () => states.push(circuit.state);
    const { circuit, clock } = rig({
      threshold: 1,
      onOpened: note,
      onHalfOpened: note,
      onClosed: note,
    });
    fail(circuit);
    clock.advance(5000);
    succeed(circuit);
    expect(states).toEqual(['open', 'half-open', 'closed']);
  });

  it('may be left out, and nothing is reported', () => {
    const { circuit, errors } = dueRig();
    succeed(circuit);
    expect([circuit.state, errors]).toEqual(['closed', []]);
  });

  it('is not waited for', async () => {
    const never = () => new Promise(() => {});
    const { circuit } = dueRig({ onHalfOpened: never, onClosed: never });
    expect(await circuit.execute(() => 7)).toBe(7);
  });

  describe.each([
    ['throws', throwing(bug)],
    ['rejects', () => Promise.reject(bug)],
  ])('that %s', (_, broken) => {
    it("changes neither a call's result nor the state, and goes to the error listeners", async () => {
      const { circuit, clock, errors, transitions } = rig({
        threshold: 1,
        onOpened: broken,
        onHalfOpened: broken,
        onClosed: broken,
      });
      expect(await rejection(circuit.execute(throwing('down')))).toBe('down');
      clock.advance(5000);
      expect(await circuit.execute(() => 7)).toBe(7);
      await microtasks();
      expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
      expect(errors).toEqual([bug, bug, bug]);
    });

    it('goes to console.error when nothing listens', async () => {
      const log = jest.spyOn(console, 'error').mockImplementation();
      new OriginCircuit({ onOpened: broken }).open();
      await microtasks();
      expect(log.mock.calls).toEqual([['[ofetch-breaker]', bug]]);
    });
  });
});

describe('a callback that calls back into its circuit', () => {
  it('is refused from onOpened', () => {
    const seen: unknown[] = [];
    const { circuit } = rig({
      breakDuration: 5000,
      threshold: 1,
      onOpened: () => seen.push(refusal(circuit)),
    });
    fail(circuit);
    expect(seen).toMatchObject([{ retryAfter: 5000 }]);
  });

  it("cannot take the probe's place from onHalfOpened", async () => {
    const seen: unknown[] = [];
    const { circuit } = dueRig({ onHalfOpened: () => seen.push(refusal(circuit)) });
    expect(await circuit.execute(() => 'probe')).toBe('probe');
    expect(seen).toEqual([expect.any(BrokenCircuitError)]);
  });

  it('is admitted from onClosed, into the new window', () => {
    const { circuit } = dueRig({ onClosed: () => succeed(circuit) });
    succeed(circuit);
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 1 });
  });

  it.each([
    ['isolate', IsolatedCircuitError, undefined],
    ['open', BrokenCircuitError, 5000],
  ] as const)('stops the probe with %s() from onHalfOpened', async (command, type, retryAfter) => {
    const fn = jest.fn();
    const { circuit } = dueRig({ onHalfOpened: () => circuit[command]() });
    const error = await rejection(circuit.execute(fn));
    expect([error.constructor, error.retryAfter]).toEqual([type, retryAfter]);
    expect(fn).not.toHaveBeenCalled();
  });

  it('makes the probe an ordinary call with close() from onHalfOpened', () => {
    const { circuit } = dueRig({ onHalfOpened: () => circuit.close() });
    succeed(circuit);
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 1 });
  });

  it('has its own transition heard after the one that it was told of', () => {
    const { circuit, transitions } = rig({ threshold: 1, onOpened: () => circuit.close() });
    fail(circuit, 2);
    expect(circuit.state).toBe('closed');
    expect(transitions).toEqual(['opened', 'closed', 'opened', 'closed']);
  });

  it('can lengthen the break from onOpened', () => {
    const { circuit } = rig({
      threshold: 1,
      onOpened: ({ manual }) => manual || circuit.open(60_000),
    });
    fail(circuit);
    expect(refusal(circuit).retryAfter).toBe(60_000);
  });

  it('can open another circuit, whose own callback hears of it', () => {
    const onOpened = jest.fn();
    const other = new OriginCircuit({ onOpened });
    new OriginCircuit({ onOpened: () => other.open() }).open();
    expect(onOpened).toHaveBeenCalledTimes(1);
  });

  it('voids the call under judgement with isolate() from shouldHandle', () => {
    const { circuit } = rig({ threshold: 1, shouldHandle: () => (circuit.isolate(), true) });
    fail(circuit);
    expect(circuit.snapshot()).toMatchObject({ state: 'isolated', calls: 0 });
  });

  it('can delete its circuit, so that the name starts afresh', () => {
    const { circuit, registry } = openRig({ onClosed: () => registry.delete('db') });
    circuit.close();
    expect(registry.circuit('db').snapshot().totals.failure).toBe(0);
  });
});
