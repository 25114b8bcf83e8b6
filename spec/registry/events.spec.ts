import { CircuitBreakerRegistry, CircuitOptionsError } from 'ofetch-breaker';
import {
  fail,
  hang,
  openRig,
  refusal,
  registryRig,
  rig,
  succeed,
  throwing,
} from '../support/circuit-rig';
import { rejection } from '../support/rejection';
import { ORIGIN, stubClient } from '../support/stub-client';

const bug = new Error('bug');

describe("a registry's listeners", () => {
  it('hear every circuit, whoever caused the event', async () => {
    const { circuit, registry } = rig();
    const names: string[] = [];
    registry.on('opened', ({ context }) => names.push(context.name));
    await stubClient(registry, { threshold: 1, onOpened() {} })(503);
    circuit.isolate();
    expect(names).toEqual([ORIGIN, 'db']);
  });

  it('hear of a refusal, with the error that the caller gets', async () => {
    const [{ circuit, registry }, listener] = [openRig(), jest.fn()];
    registry.on('refused', listener);
    const error = await rejection(circuit.execute(() => 1, { data: 7 }));
    expect(listener.mock.calls).toEqual([[{ context: { name: 'db', data: 7 }, error }]]);
  });

  it('hear of each settled call, with its verdict and duration, late ones too', async () => {
    const [{ circuit, registry, clock }, listener] = [rig({ threshold: 1 }), jest.fn()];
    registry.on('settled', listener);
    clock.advance(1000);
    const [failing, late, released] = [hang(circuit), hang(circuit), circuit.acquire()];
    clock.advance(10);
    released.release();
    await failing.fail('down');
    clock.advance(20);
    await late.succeed(7);
    const context = { name: 'db' };
    expect(listener.mock.calls.flat()).toEqual([
      { context, verdict: 'ignore', duration: 10 },
      { context, verdict: 'failure', duration: 10, outcome: { type: 'error', error: 'down' } },
      { context, verdict: 'success', duration: 30, outcome: { type: 'result', result: 7 } },
    ]);
  });

  it('stop one subscription at a time, however often that is asked for', () => {
    const [{ circuit, registry }, listener] = [rig(), jest.fn()];
    const off = registry.on('settled', listener);
    registry.on('settled', listener);
    succeed(circuit);
    off();
    off();
    succeed(circuit);
    expect(listener).toHaveBeenCalledTimes(3);
  });

  it('may come and go while they are called, and none is skipped', () => {
    const { circuit, registry } = rig();
    const heard: string[] = [];
    const off = registry.on('settled', () => {
      heard.push('once');
      off();
      registry.on('settled', () => heard.push('new'));
    });
    registry.on('settled', () => heard.push('always'));
    succeed(circuit, 2);
    expect(heard).toEqual(['once', 'always', 'always', 'new']);
  });

  it.each([
    ['open', () => {}],
    ['toString', () => {}],
    ['opened', undefined],
  ])('are not added by on(%p, %p)', (event, listener) => {
    expect(() => registryRig().registry.on(event as never, listener as never)).toThrow(
      CircuitOptionsError,
    );
  });
});

describe('a listener that throws', () => {
  it('on a success costs the caller nothing, nor the next listener', async () => {
    const [{ circuit, registry }, next, onError] = [rig(), jest.fn(), jest.fn()];
    registry.on('settled', throwing(bug));
    registry.on('settled', next);
    registry.on('error', onError);
    expect(await circuit.execute(() => 'result', { data: 7 })).toBe('result');
    expect(next).toHaveBeenCalledTimes(1);
    expect(onError.mock.calls).toEqual([[{ context: { name: 'db', data: 7 }, error: bug }]]);
  });

  it('on a transition or a refusal leaves the caller its refusal', () => {
    const { circuit, registry, errors } = rig({ breakDuration: 5000, threshold: 1 });
    registry.on('opened', throwing(bug));
    registry.on('refused', throwing(bug));
    fail(circuit);
    expect(refusal(circuit).retryAfter).toBe(5000);
    expect(errors).toEqual([bug, bug]);
  });

  it('on an error goes to console.error, and is not called again', () => {
    const log = jest.spyOn(console, 'error').mockImplementation();
    const [registry, listener] = [new CircuitBreakerRegistry(), jest.fn(throwing(bug))];
    registry.on('error', listener);
    registry.circuit('db', { onOpened: throwing() }).open();
    expect(listener).toHaveBeenCalledTimes(1);
    expect(log.mock.calls).toEqual([['[ofetch-breaker]', bug]]);
  });
});
