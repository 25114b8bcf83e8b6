import { BrokenCircuitError, TimeoutError } from 'ofetch-breaker';
import { dueRig, hang, refusal, rig, succeed } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

describe('slowCallDuration', () => {
  it('by default counts a call that succeeds as a success, however slow', async () => {
    const { circuit, clock } = rig();
    await circuit.execute(() => clock.advance(86_400_000));
    expect(circuit.snapshot().totals).toMatchObject({ success: 1, failure: 0 });
  });

  it.each([
    [99, { success: 1, failure: 0 }],
    [100, { success: 0, failure: 1 }],
  ])('of 100 counts a call of %i ms as %j, and its caller gets the result', async (ms, totals) => {
    const { circuit, clock } = rig({ slowCallDuration: 100 });
    clock.advance(1000);
    const call = hang(circuit, { fallback: () => 'cached' });
    clock.advance(ms);
    expect(await call.succeed('fresh')).toBe('fresh');
    expect(circuit.snapshot().totals).toMatchObject(totals);
  });

  it('opens the circuit at the next admission, while the calls still hang', async () => {
    const [onOpened, fn] = [jest.fn(), jest.fn()];
    const { circuit, clock } = rig({ slowCallDuration: 100, threshold: 3, onOpened });
    for (const data of [1, 2, 3, 4]) hang(circuit, { data });
    clock.advance(100);
    expect(circuit.state).toBe('closed');

    expect(await rejection(circuit.execute(fn))).toBeInstanceOf(BrokenCircuitError);

    expect(fn).not.toHaveBeenCalled();
    expect(onOpened.mock.calls.flat()).toMatchObject([
      { context: { data: 3 }, outcome: { type: 'error', error: expect.any(TimeoutError) } },
    ]);
    expect(circuit.lastHandled).toBe('TimeoutError');
  });

  it("is noticed at acquire(), and at another call's settlement", () => {
    const { circuit, clock } = rig({ breakDuration: 5000, slowCallDuration: 100, threshold: 2 });
    const permit = circuit.acquire();
    hang(circuit);
    clock.advance(50);
    hang(circuit);
    clock.advance(50);
    permit.release();
    expect(circuit.snapshot().failures).toBe(1);
    clock.advance(50);
    expect(refusal(circuit).retryAfter).toBe(5000);
  });

  it.each(['succeed', 'fail'] as const)('counts a slow call once: %s', async (ending) => {
    const { circuit, clock, registry } = rig({ slowCallDuration: 100 });
    const settled = jest.fn();
    registry.on('settled', settled);
    const call = hang(circuit);
    clock.advance(130);
    succeed(circuit, 2);
    expect(await call[ending]('own ending')).toBe('own ending');
    expect(circuit.snapshot()).toMatchObject({ calls: 3, totals: { success: 2, failure: 1 } });
    expect(settled.mock.calls.map(([event]) => event.duration)).toEqual([130, 0, 0]);
  });

  it('forgets the calls that ended in time, in any order', async () => {
    const { circuit, clock } = rig({ slowCallDuration: 100 });
    const calls = Array.from({ length: 5 }, () => hang(circuit));
    for (const index of [2, 0, 4]) await calls[index].succeed();
    clock.advance(100);
    circuit.acquire();
    expect(circuit.snapshot().totals).toMatchObject({ success: 3, failure: 2 });
  });

  it('holds each call to the limit that it was admitted under', () => {
    const { circuit, clock, registry } = rig();
    for (const slowCallDuration of [200, 100, 300]) {
      hang(registry.circuit('db', { slowCallDuration }));
    }
    const failures = [99, 1, 99, 1, 99, 1].map((ms) => {
      clock.advance(ms);
      circuit.acquire();
      return circuit.snapshot().failures;
    });
    expect(failures).toEqual([0, 1, 1, 2, 2, 3]);
  });

  it("has its TimeoutError judged by the caller's options", () => {
    const { circuit, clock } = rig({
      slowCallDuration: 100,
      threshold: 1,
      ignoreErrors: [TimeoutError],
    });
    hang(circuit);
    clock.advance(100);
    circuit.acquire();
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 0 });
  });

  it('leaves a call to its own ending when its slowness is judged no failure', async () => {
    const { circuit, clock } = rig({
      slowCallDuration: 100,
      shouldHandle: (outcome) => outcome.type === 'error' && outcome.error === 'down',
    });
    const call = hang(circuit);
    clock.advance(100);
    await call.fail('down');
    expect(circuit.snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('fails a probe that slow, and its caller gets the result', async () => {
    const { circuit, clock } = dueRig({ slowCallDuration: 100 });
    expect(await circuit.execute(() => (clock.advance(100), 'late'))).toBe('late');
    expect(circuit.state).toBe('open');
  });

  it('exempts a permit from acquire()', () => {
    const { circuit, clock } = rig({ slowCallDuration: 100 });
    const permit = circuit.acquire();
    clock.advance(1000);
    permit.succeed();
    expect(circuit.snapshot().totals).toMatchObject({ success: 1, failure: 0 });
  });

  it('does not hold a call from before an outage against the recovered circuit', () => {
    const { circuit, clock } = rig({ slowCallDuration: 100, threshold: 1 });
    hang(circuit);
    circuit.open();
    circuit.close();
    clock.advance(100);
    circuit.acquire();
    expect(circuit.snapshot()).toMatchObject({ state: 'closed', calls: 0 });
  });
});
