import {
  CircuitOptionsError,
  ManualClock,
  OriginCircuit,
  TimeoutError,
  type CircuitContext,
} from 'ofetch-breaker';
import { dueRig, fail, hang, openRig, refusal, rig, succeed } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

const forever = () => new Promise<never>(() => {});
const untilAborted = ({ signal }: CircuitContext) =>
  new Promise<never>((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)));

describe("under Jest's fake timers", () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  it('a break, a lease and a window all run out, and no timer is started', async () => {
    const circuit = new OriginCircuit({ breakDuration: 5000, threshold: 1, slowCallDuration: 100 });
    hang(circuit);
    fail(circuit);
    jest.advanceTimersByTime(4999);
    expect(refusal(circuit).retryAfter).toBe(1);
    jest.advanceTimersByTime(1);
    hang(circuit);
    expect(jest.getTimerCount()).toBe(0);
    jest.advanceTimersByTime(30_000);
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', retryAfter: 0, calls: 0 });
  });

  it('a change of the wall clock does not end a break', () => {
    const circuit = new OriginCircuit();
    circuit.open();
    jest.setSystemTime(Date.now() + 3_600_000);
    expect(refusal(circuit).retryAfter).toBe(5000);
  });

  describe('timeout', () => {
    it('aborts context.signal and rejects with a TimeoutError, which is a failure', async () => {
      const [{ circuit }, fn] = [rig({ threshold: 1 }), jest.fn(untilAborted)];
      const call = rejection(circuit.execute(fn, { timeout: 50, data: 7 }));
      const [context] = fn.mock.calls[0];
      jest.advanceTimersByTime(49);
      expect(context).toMatchObject({ name: 'db', data: 7, signal: { aborted: false } });
      jest.advanceTimersByTime(1);
      expect(await call).toBeInstanceOf(TimeoutError);
      expect(context.signal?.reason).toBe(await call);
      expect(circuit.state).toBe('open');
    });

    it('ends a function that ignores its signal, whose late result counts for nothing', async () => {
      const { circuit } = rig();
      const call = hang(circuit, { timeout: 50, fallback: (error) => ({ error }) });
      jest.advanceTimersByTime(50);
      expect(await call.succeed()).toEqual({ error: expect.any(TimeoutError) });
      expect(circuit.snapshot().totals).toMatchObject({ success: 0, failure: 1 });
    });

    it("passes on the caller's cancellation, which is not a failure", async () => {
      const [{ circuit }, controller] = [rig({ threshold: 1 }), new AbortController()];
      const call = circuit.execute(untilAborted, { timeout: 50, signal: controller.signal });
      controller.abort('left');
      expect(await rejection(call)).toBe('left');
      expect(circuit.state).toBe('closed');
    });

    it('gives a context whose signal survives a spread', async () => {
      const call = rig().circuit.execute((context) => ({ ...context }), { timeout: 50 });
      expect(await call).toEqual({ name: 'db', signal: expect.any(AbortSignal) });
    });

    it('gives a context whose signal can be read through a proxy, as in reactive state', async () => {
      const call = rig().circuit.execute((it) => [new Proxy(it, {}).signal, it.signal], {
        timeout: 50,
      });
      const [proxied, direct] = await call;
      expect(proxied).toBeInstanceOf(AbortSignal);
      expect(proxied).toBe(direct);
    });

    it('gives a context whose signal can be removed, as without a timeout', async () => {
      const call = rig().circuit.execute((it) => (delete it.signal, it), { timeout: 50 });
      expect(await call).toEqual({ name: 'db' });
    });

    it('makes a signal only for a function that asks for it', async () => {
      const { circuit } = rig();
      const read = jest.spyOn(AbortController.prototype, 'signal', 'get');
      await circuit.execute(() => 1, { timeout: 50 });
      const unasked = read.mock.calls.length;
      await circuit.execute(({ signal }) => signal, { timeout: 50 });
      const asked = read.mock.calls.length;
      read.mockRestore();
      expect([unasked, asked]).toEqual([0, 1]);
    });

    it("leaves the caller's own signal alone", async () => {
      const { signal } = new AbortController();
      const call = rig().circuit.execute(forever, { timeout: 50, signal });
      jest.advanceTimersByTime(50);
      expect(await rejection(call)).toBeInstanceOf(TimeoutError);
      expect(signal.aborted).toBe(false);
    });

    it('leaves no timer after a result, an error or a refusal', async () => {
      const { circuit } = rig({ threshold: 1 });
      expect(await hang(circuit, { timeout: 50 }).succeed(7)).toBe(7);
      expect(await hang(circuit, { timeout: 50 }).fail('down')).toBe('down');
      await rejection(circuit.execute(forever, { timeout: 50 }));
      expect(jest.getTimerCount()).toBe(0);
    });
  });
});

describe('a clock that steps back', () => {
  it('lengthens neither a break nor a lease', () => {
    let now = 1e9;
    const circuit = new OriginCircuit({ clock: { now: () => now } });
    circuit.open(5000);
    now -= 3_600_000;
    expect(refusal(circuit).retryAfter).toBe(5000);
    now += 5000;
    hang(circuit);
    now -= 3_600_000;
    refusal(circuit);
    now += 30_000;
    expect(circuit.available).toBe(true);
  });

  it('as fake timers do when they are turned on, lets a break end under them', () => {
    const circuit = new OriginCircuit();
    circuit.open(5000);
    jest.useFakeTimers();
    jest.advanceTimersByTime(5000);
    const { available } = circuit;
    jest.useRealTimers();
    expect(available).toBe(true);
  });
});

describe('ManualClock', () => {
  it('starts at 0 and moves by what it is told', () => {
    const clock = new ManualClock();
    const readings = [0, 1.5, 10].map((ms) => (clock.advance(ms), clock.now()));
    expect(readings).toEqual([0, 1.5, 11.5]);
  });

  it.each([-1, NaN, Infinity, '5', undefined])('refuses to advance by %p', (ms) => {
    const advance = () => new ManualClock().advance(ms as number);
    expect(advance).toThrow(CircuitOptionsError);
    expect(advance).toThrow('ms must be a number from 0');
  });

  it('drives a circuit outside a registry', () => {
    const clock = new ManualClock();
    const circuit = new OriginCircuit({ clock });
    circuit.open();
    clock.advance(5000);
    succeed(circuit);
    expect(circuit.state).toBe('closed');
  });
});

describe('a circuit that is given another clock', () => {
  function laterClock() {
    const clock = new ManualClock();
    clock.advance(1_000_000);
    return clock;
  }

  it('keeps what is left of its break and its window', () => {
    const [{ circuit, clock, registry }, later] = [openRig(), laterClock()];
    clock.advance(2500);
    registry.circuit('db', { clock: later });
    expect(refusal(circuit).retryAfter).toBe(2500);
    later.advance(7499);
    expect(circuit.snapshot().failures).toBe(1);
    later.advance(1);
    expect(circuit.snapshot().failures).toBe(0);
  });

  it("keeps what is left of its probe's lease", () => {
    const { circuit, clock, registry } = dueRig();
    circuit.acquire();
    clock.advance(29_000);
    registry.circuit('db', { clock: laterClock() });
    expect(refusal(circuit).retryAfter).toBe(1000);
  });

  it('keeps a free slot for a probe free', () => {
    const { circuit, registry } = dueRig();
    circuit.acquire().release();
    registry.circuit('db', { clock: laterClock() });
    expect(circuit.snapshot()).toMatchObject({ state: 'half-open', retryAfter: 0 });
  });

  it('does not take the jump for slowness', async () => {
    const { circuit, registry } = rig({ slowCallDuration: 100 });
    const call = hang(circuit);
    registry.circuit('db', { slowCallDuration: 100, clock: laterClock() });
    await call.succeed();
    expect(circuit.snapshot().totals).toMatchObject({ success: 1, failure: 0 });
  });
});
