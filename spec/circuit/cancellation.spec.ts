import { FailureClassifier, TimeoutError } from 'ofetch-breaker';
import {
  ABORT,
  dueRig,
  fail,
  hang,
  rig,
  statusError,
  succeed,
  TIMEOUT,
} from '../support/circuit-rig';
import { rejection } from '../support/rejection';

describe('a cancellation', () => {
  it.each(['auto', 5] as const)(
    'is a success that ends no streak, under threshold %p',
    (threshold) => {
      const { circuit } = rig({ threshold });
      for (let round = 0; round < 5; round++) {
        fail(circuit, 2, ABORT);
        fail(circuit);
      }
      expect(circuit.snapshot()).toMatchObject({
        state: 'open',
        totals: { success: 10, failure: 5 },
      });
    },
  );

  it('ends no streak where shouldHandle calls it a success either', () => {
    const { circuit } = rig({ threshold: 2, shouldHandle: (it) => it['error'] === 'down' });
    for (const error of ['down', ABORT, 'down']) fail(circuit, 1, error);
    expect(circuit.state).toBe('open');
  });

  it.each([
    ['a success', undefined],
    ['a 404', statusError(404)],
    ['a 503', statusError(503)],
  ])('is neither from a timeout until %s', (_, answer) => {
    const { circuit, registry } = rig();
    const verdicts: string[] = [];
    registry.on(
      'settled',
      ({ outcome, verdict }) => outcome?.['error'] === ABORT && verdicts.push(verdict),
    );
    for (const error of [ABORT, TIMEOUT, ABORT, ABORT]) fail(circuit, 1, error);
    if (answer) fail(circuit, 1, answer);
    else succeed(circuit);
    fail(circuit, 1, ABORT);
    expect(verdicts).toEqual(['success', 'ignore', 'ignore', 'success']);
  });

  it('of a probe closes a circuit that errors opened', () => {
    const { circuit } = dueRig();
    fail(circuit, 1, ABORT);
    expect(circuit.state).toBe('closed');
  });

  it('of a probe only frees the slot of a circuit that timeouts opened', () => {
    const { circuit, clock } = rig({ threshold: 1 });
    fail(circuit, 1, TIMEOUT);
    clock.advance(5000);
    fail(circuit, 1, ABORT);
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', retryAfter: 0 });
  });

  it('after slowCallDuration leaves the call a failure', async () => {
    const { circuit, clock } = rig({ slowCallDuration: 100 });
    const controller = new AbortController();
    const call = hang(circuit, { signal: controller.signal });
    clock.advance(100);
    controller.abort();
    await call.fail(controller.signal.reason);
    expect(circuit.snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('that the function ignores until our own timeout leaves the call a failure', async () => {
    jest.useFakeTimers();
    const { circuit } = rig();
    const controller = new AbortController();
    const call = rejection(
      circuit.execute(() => new Promise(() => {}), { signal: controller.signal, timeout: 50 }),
    );
    controller.abort();
    jest.advanceTimersByTime(50);
    jest.useRealTimers();
    expect(await call).toBeInstanceOf(TimeoutError);
    expect(circuit.snapshot().totals).toMatchObject({ success: 0, failure: 1 });
  });

  it('stays a failure where the classifier says so', () => {
    const { circuit } = rig({ classifier: new FailureClassifier({ cancellation: 'failure' }) });
    for (const error of [TIMEOUT, ABORT]) fail(circuit, 1, error);
    expect(circuit.snapshot().totals).toMatchObject({ failure: 2 });
  });
});
