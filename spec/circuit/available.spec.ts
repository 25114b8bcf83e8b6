import { EventEmitter, getEventListeners } from 'node:events';
import { CircuitOptionsError, OriginCircuit } from 'ofetch-breaker';
import { answerIn, dueRig, fail, hang, openRig, rig } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

describe('a clock with other members than now()', () => {
  it('is asked for nothing else by those who wait', async () => {
    const clock = Object.assign(new EventEmitter(), { now: () => 0 });
    const circuit = new OriginCircuit({ clock });
    circuit.open();
    const waiting = circuit.whenAvailable();
    circuit.close();
    await expect(waiting).resolves.toBeUndefined();
  });
});

describe('available', () => {
  it('follows what a call would meet, while state stays open', () => {
    const { circuit, clock } = rig({ threshold: 1, breakDuration: 100 });
    const steps = [
      () => {},
      () => fail(circuit),
      () => clock.advance(100),
      () => circuit.acquire(),
      () => circuit.isolate(),
    ];
    expect(steps.map((step) => (step(), `${circuit.state} ${circuit.available}`))).toEqual([
      'closed true',
      'open false',
      'open true',
      'half-open false',
      'isolated false',
    ]);
  });

  it('takes and counts nothing', () => {
    for (const { circuit, registry, transitions } of [openRig(), dueRig()]) {
      jest.spyOn(Date, 'now').mockReturnValue(0);
      const before = registry.snapshot();
      expect(new Set([circuit.available, circuit.available]).size).toBe(1);
      expect([registry.snapshot(), transitions]).toEqual([before, ['opened']]);
    }
  });

  it('is true in a dry run, until the circuit is isolated', () => {
    const { circuit } = openRig({ observeOnly: true });
    expect([circuit.available, (circuit.isolate(), circuit.available)]).toEqual([true, false]);
  });

  it('counts an overdue call once for itself and the call that follows, however often it is read', async () => {
    const parts = rig();
    const { circuit } = parts;
    await answerIn(parts, 40);
    for (let call = 0; call < 50; call++) hang(circuit);
    for (const ms of [2500, 2500]) await answerIn(parts, ms, 1);
    const readings = Array.from({ length: 100 }, () => circuit.available);
    hang(circuit);
    expect([new Set(readings), circuit.snapshot().failures]).toEqual([new Set([true]), 1]);
  });

  it('sees a hang as a call would, and comes back though nobody calls', async () => {
    const parts = rig();
    const { circuit, clock } = parts;
    await answerIn(parts, 40);
    for (let call = 0; call < 5; call++) hang(circuit);
    const seen = [2500, 2500, 5000].map((ms) => (clock.advance(ms), circuit.available));
    expect(seen).toEqual([true, false, true]);
  });
});

describe('whenAvailable', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  /** Whether a promise has settled, once all that is ready has run. */
  async function isDone(promise: Promise<unknown>) {
    const done = jest.fn();
    promise.then(done, done);
    await jest.advanceTimersByTimeAsync(0);
    return done.mock.calls.length > 0;
  }

  it('resolves at once on a closed circuit, with no timer', async () => {
    await new OriginCircuit().whenAvailable();
    expect(jest.getTimerCount()).toBe(0);
  });

  it('resolves 1,000 waiters at the end of the break, on one timer, and leaves none', async () => {
    const circuit = new OriginCircuit();
    const { signal } = new AbortController();
    circuit.open(700);
    const all = Promise.all(Array.from({ length: 1000 }, () => circuit.whenAvailable({ signal })));
    jest.advanceTimersByTime(699);
    expect([await isDone(all), jest.getTimerCount()]).toEqual([false, 1]);
    jest.advanceTimersByTime(1);
    expect([await isDone(all), jest.getTimerCount(), circuit.state]).toEqual([true, 0, 'open']);
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it('follows a break that is moved', async () => {
    const circuit = new OriginCircuit();
    circuit.open(100);
    const waiting = circuit.whenAvailable();
    circuit.open(5000);
    jest.advanceTimersByTime(4000);
    expect(await isDone(waiting)).toBe(false);
    circuit.open(10);
    jest.advanceTimersByTime(10);
    expect(await isDone(waiting)).toBe(true);
  });

  it('waits out an isolation with no timer', async () => {
    const circuit = new OriginCircuit();
    circuit.open(100);
    const waiting = circuit.whenAvailable();
    circuit.isolate();
    expect([await isDone(waiting), jest.getTimerCount()]).toEqual([false, 0]);
    circuit.close();
    expect(await isDone(waiting)).toBe(true);
  });

  it.each([
    ['succeed', true],
    ['release', true],
    ['fail', false],
  ] as const)('after the probe is told to %s, is done: %p', async (ending, done) => {
    const { circuit } = dueRig();
    const probe = circuit.acquire();
    const waiting = circuit.whenAvailable();
    expect(await isDone(waiting)).toBe(false);
    probe[ending](new Error('down'));
    expect(await isDone(waiting)).toBe(done);
  });

  it('follows a ManualClock, and reset()', async () => {
    const [byClock, byReset] = [openRig(), openRig()];
    const both = Promise.all([byClock, byReset].map(({ circuit }) => circuit.whenAvailable()));
    byClock.clock.advance(5000);
    byReset.registry.reset();
    expect([await isDone(both), jest.getTimerCount()]).toEqual([true, 0]);
  });

  it("rejects with an abort's reason, and the last waiter takes the timer with it", async () => {
    const { circuit } = openRig();
    const controllers = [new AbortController(), new AbortController()];
    const waits = controllers.map(({ signal }) => rejection(circuit.whenAvailable({ signal })));
    const timers = controllers.map((it) => (it.abort('stop'), jest.getTimerCount()));
    expect([await Promise.all(waits), timers]).toEqual([
      ['stop', 'stop'],
      [1, 0],
    ]);
    expect(await rejection(rig().circuit.whenAvailable({ signal: controllers[0].signal }))).toBe(
      'stop',
    );
  });

  it('rejects bad options', async () => {
    const waiting = rig().circuit.whenAvailable({ timeout: 5 } as never);
    expect(await rejection(waiting)).toBeInstanceOf(CircuitOptionsError);
  });
});
