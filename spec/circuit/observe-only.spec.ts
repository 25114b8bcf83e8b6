import { BrokenCircuitError, IsolatedCircuitError } from 'ofetch-breaker';
import { dueRig, hang, openRig, refusal, succeed, throwing } from '../support/circuit-rig';
import { itemsOf } from '../support/items';
import { rejection } from '../support/rejection';

describe('observeOnly', () => {
  const observeOnly = true;

  it('runs a call that would be refused, and counts and reports it as refused', async () => {
    const { circuit, registry } = openRig({ observeOnly });
    const [refused, settled] = [jest.fn(), jest.fn()];
    registry.on('refused', refused);
    registry.on('settled', settled);
    expect(await circuit.execute(() => 'ran', { fallback: () => 'cached' })).toBe('ran');
    expect(refused.mock.calls).toEqual([
      [{ context: { name: 'db' }, error: expect.any(BrokenCircuitError), dryRun: true }],
    ]);
    expect(settled).not.toHaveBeenCalled();
    expect(circuit.snapshot().totals).toEqual({ success: 0, failure: 1, ignored: 0, refused: 1 });
  });

  it('takes no evidence from such a call, however it ends', async () => {
    const { circuit, clock } = openRig({ observeOnly, slowCallDuration: 10 });
    const error = new Error('other');
    hang(circuit);
    clock.advance(1000);
    succeed(circuit);
    expect(await rejection(circuit.execute(throwing(error)))).toBe(error);
    expect(circuit.snapshot()).toMatchObject({
      state: 'open',
      retryAfter: 4000,
      calls: 1,
      lastHandled: 'Error',
      totals: { success: 0, failure: 1, refused: 3 },
    });
  });

  it('still gives such a call its fallback when it fails', async () => {
    const { circuit } = openRig({ observeOnly });
    expect(await circuit.execute(throwing(), { fallback: () => 'cached' })).toBe('cached');
  });

  it('lets the probe alone decide, and not the calls that run beside it', async () => {
    const { circuit, transitions } = dueRig({ observeOnly });
    const probe = hang(circuit);
    await hang(circuit).succeed();
    await hang(circuit).fail();
    expect(circuit.state).toBe('half-open');
    await probe.succeed();
    expect(transitions).toEqual(['opened', 'halfOpened', 'closed']);
  });

  it('counts no call as refused that would have waited for the probe, and been served', async () => {
    const { circuit, clock } = openRig({ observeOnly, breakDuration: 'auto' });
    clock.advance(60_000);
    await Promise.all(Array.from({ length: 20 }, () => circuit.execute(async () => 'ran')));
    expect(circuit.snapshot().totals).toMatchObject({ success: 20, refused: 0 });
  });

  it('counts a stream that breaks off as failed, with all the time that it took', async () => {
    const { circuit, clock } = openRig({ observeOnly });
    const items = circuit.stream(async function* () {
      yield 1;
      clock.advance(3000);
      throw new Error('cut');
    });
    await itemsOf(items);
    expect(circuit.explain().dryRun).toEqual({ refused: 1, failed: 1, succeeded: 0, waited: 3000 });
  });

  it('still refuses when isolated', () => {
    const { circuit } = openRig({ observeOnly });
    circuit.isolate();
    expect(refusal(circuit)).toBeInstanceOf(IsolatedCircuitError);
  });
});
