import type { BreakArguments } from 'ofetch-breaker';
import {
  fail,
  openRig,
  refusal,
  registryRig,
  rig,
  succeed,
  throwing,
} from '../support/circuit-rig';
import { stubClient, ORIGIN } from '../support/stub-client';

const DAY = 86_400_000;

describe('retryAfter', () => {
  it('is rounded up to whole milliseconds', () => {
    const { circuit, clock } = openRig();
    clock.advance(4999.75);
    expect([refusal(circuit).retryAfter, circuit.snapshot().retryAfter]).toEqual([1, 1]);
  });

  it('gains no millisecond from a clock with fractions', () => {
    const { circuit, clock } = rig({ breakDuration: 5000 });
    const breaks = Array.from({ length: 1000 }, () => {
      clock.advance(7.3);
      circuit.open();
      return circuit.snapshot().retryAfter;
    });
    expect(new Set(breaks)).toEqual(new Set([5000]));
  });

  it('is 0 in a snapshot once the break is over', () => {
    const { circuit, clock } = openRig();
    clock.advance(60_000);
    expect(circuit.snapshot()).toMatchObject({ state: 'open', retryAfter: 0 });
  });
});

describe('breakDurationGenerator', () => {
  const spy = () => jest.fn((_: BreakArguments) => 100);

  it('is told of each failed probe, and starts from 0 again after a close', () => {
    const breakDurationGenerator = spy();
    const { circuit, clock } = openRig({ breakDurationGenerator });
    for (const probe of [fail, fail, succeed, fail]) {
      clock.advance(100);
      probe(circuit);
    }
    const attempts = breakDurationGenerator.mock.calls.map(([args]) => args.halfOpenAttempts);
    expect(attempts).toEqual([0, 1, 2, 0]);
  });

  it('is not told of probes that were released, expired or passed', () => {
    const breakDurationGenerator = spy();
    const { circuit, clock } = openRig({ breakDurationGenerator, successThreshold: 2 });
    clock.advance(100);
    circuit.acquire().release();
    circuit.acquire();
    clock.advance(30_000);
    succeed(circuit);
    fail(circuit);
    expect(breakDurationGenerator.mock.lastCall?.[0].halfOpenAttempts).toBe(1);
  });

  it('is told of a whole streak that has outlasted the window', () => {
    const breakDurationGenerator = spy();
    const { circuit, clock } = rig({ threshold: 3, breakDurationGenerator });
    fail(circuit, 2);
    clock.advance(60_000);
    fail(circuit);
    expect(breakDurationGenerator.mock.lastCall?.[0]).toMatchObject({
      failureRate: 1,
      failureCount: 3,
    });
  });

  it('chooses the break of a bare open(), from the window as it then is', () => {
    const breakDurationGenerator = spy();
    const { circuit, clock } = rig({ breakDurationGenerator });
    fail(circuit);
    succeed(circuit);
    clock.advance(60_000);
    circuit.open();
    expect(breakDurationGenerator.mock.calls).toEqual([
      [{ failureRate: 0, failureCount: 0, halfOpenAttempts: 0, context: { name: 'db' } }],
    ]);
    expect(refusal(circuit).retryAfter).toBe(100);
  });

  it.each([
    [0, 0],
    [-50, 0],
    [-Infinity, 0],
    [DAY + 1, DAY],
    [Infinity, DAY],
    [NaN, 700],
    [undefined, 700],
    ['100', 700],
    [Promise.resolve(100), 700],
  ])('makes of the result %p a break of %i ms', (result, expected) => {
    const onOpened = jest.fn();
    const { circuit } = openRig({
      breakDuration: 700,
      breakDurationGenerator: () => result as number,
      onOpened,
    });
    expect(circuit.snapshot()).toMatchObject({ state: 'open', retryAfter: expected });
    expect(onOpened.mock.lastCall[0].breakDuration).toBe(expected);
  });

  it('cannot slip a call in between a failed probe and the next break', () => {
    const seen: unknown[] = [];
    const { circuit } = rig({ breakDurationGenerator: () => seen.push(refusal(circuit)) });
    circuit.open(0);
    fail(circuit);
    expect(seen).toMatchObject([{ code: 'ERR_CIRCUIT_OPEN' }]);
  });

  it('gives way to breakDuration when it throws, and is reported', () => {
    const bug = new Error('bug');
    const { circuit, errors } = openRig({ breakDurationGenerator: throwing(bug) });
    expect(refusal(circuit).retryAfter).toBe(5000);
    expect(errors).toEqual([bug]);
  });

  it.each(['a failure', 'open()'])('keeps an isolation that it began during %s', (cause) => {
    const { circuit, transitions } = rig({
      threshold: 1,
      breakDurationGenerator: () => (circuit.isolate(), 100),
    });
    if (cause === 'open()') circuit.open();
    else fail(circuit);
    expect(circuit.state).toBe('isolated');
    expect(transitions).toEqual(['opened']);
  });
});

describe('a break that the dependency asks for', () => {
  it.each([
    ['20', undefined, 20_000],
    ['1', undefined, 5000],
    ['600', undefined, 60_000],
    ['20', 8000, 8000],
    ['20', 0, 5000],
  ])('of %s s under maxRetryAfter %p lasts %i ms', async (seconds, maxRetryAfter, expected) => {
    const { registry } = registryRig();
    const call = stubClient(registry, { threshold: 1, breakDuration: 5000, maxRetryAfter });
    await call(503, { headers: { 'retry-after': seconds } });
    expect(registry.get(ORIGIN)?.snapshot().retryAfter).toBe(expected);
  });
});
