import { getEventListeners } from 'node:events';
import { BrokenCircuitError, CircuitOptionsError, OriginCircuit } from 'ofetch-breaker';
import { dueRig, hang, openRig, rig, statusError, throwing } from '../support/circuit-rig';
import { rejection } from '../support/rejection';

const NOTHING = { success: 0, failure: 0, ignored: 0, refused: 0 };

describe('execute', () => {
  it('calls the function at once with the name, signal and data', () => {
    const [fn, data, { signal }] = [jest.fn(), {}, new AbortController()];
    void new OriginCircuit().execute(fn, { signal, data });
    expect(fn.mock.calls).toEqual([[{ name: 'default', signal, data }]]);
    expect(fn.mock.calls[0][0].signal).toBe(signal);
    expect(fn.mock.calls[0][0].data).toBe(data);
  });

  it.each([
    ['a value', () => 7],
    ['a promise', async () => 7],
    ['a thenable', () => ({ then: (resolve: (value: number) => void) => resolve(7) })],
  ])('makes a promise of %s', async (_, fn) => {
    const result = rig().circuit.execute<unknown>(fn);
    expect(result).toBeInstanceOf(Promise);
    expect(await result).toBe(7);
  });

  it.each([new Error('down'), 'text', 0, null, undefined])(
    'rejects with the very %p that was thrown, and counts a failure',
    async (error) => {
      const { circuit } = rig();
      const fn = () => {
        throw error;
      };
      expect(await rejection(circuit.execute(fn))).toBe(error);
      expect(await rejection(circuit.execute(async () => fn()))).toBe(error);
      expect(circuit.snapshot().totals).toEqual({ ...NOTHING, failure: 2 });
    },
  );

  it('rejects with the reason of a signal that has aborted, and takes no permit', async () => {
    const { circuit } = dueRig();
    const [fn, fallback, before] = [jest.fn(), jest.fn(), circuit.snapshot()];
    const signal = AbortSignal.abort('left');
    expect(await rejection(circuit.execute(fn, { signal, fallback }))).toBe('left');
    expect(circuit.snapshot()).toEqual(before);
    expect([fn.mock.calls, fallback.mock.calls]).toEqual([[], []]);
  });

  it.each([
    [{ timeout: 0 }, /timeout must be milliseconds/],
    [{ timout: 5 }, /"timout" is not an option/],
    [{ signal: {} }, /signal must be an AbortSignal/],
    [{ fallback: [] }, /fallback must be a function/],
    [null, /options must be an object/],
  ])('rejects the options %j, as wrap throws them, and counts nothing', async (options, text) => {
    const [{ circuit }, fn] = [rig(), jest.fn()];
    const error = await rejection(circuit.execute(fn, options as never));
    expect(error).toBeInstanceOf(CircuitOptionsError);
    expect(error.message).toMatch(text);
    expect(() => circuit.wrap(fn, options as never)).toThrow(text);
    expect(circuit.snapshot().totals).toEqual(NOTHING);
  });

  it('rejects a promise given in place of a function, and counts nothing', async () => {
    const { circuit } = rig();
    expect(await rejection(circuit.execute(Promise.resolve() as never))).toEqual(
      new TypeError('fn must be a function, got an object'),
    );
    expect(() => circuit.wrap(undefined as never)).toThrow(TypeError);
    expect(circuit.snapshot().totals).toEqual(NOTHING);
  });

  it('adds one listener at most to a signal that 1,000 calls share, and leaves none', async () => {
    const [{ circuit }, { signal }] = [rig(), new AbortController()];
    const calls = Array.from({ length: 1000 }, () => hang(circuit, { signal, timeout: 60_000 }));
    const during = getEventListeners(signal, 'abort').length;
    await Promise.all(calls.map((call, index) => (index % 2 ? call.succeed() : call.fail(0))));
    expect([during, getEventListeners(signal, 'abort').length]).toEqual([1, 0]);
  });
});

describe('fallback', () => {
  const fallback = (error: unknown) => ({ insteadOf: error });

  it('gives the result of a failed call, and does not hide the failure', async () => {
    const [{ circuit }, error] = [rig({ threshold: 1 }), new Error('down')];
    expect(await circuit.execute(throwing(error), { fallback })).toEqual({ insteadOf: error });
    expect(circuit.state).toBe('open');
  });

  it.each(['open', 'isolate'] as const)('answers a refusal after %s()', async (command) => {
    const { circuit } = rig();
    circuit[command]();
    expect(await circuit.execute(() => 1, { fallback })).toEqual({
      insteadOf: expect.any(BrokenCircuitError),
    });
  });

  it("answers a nested circuit's refusal, wrapped or not, which is not evidence", async () => {
    const [{ circuit }, inner] = [rig({ threshold: 1 }), new OriginCircuit()];
    inner.open();
    const nested = () => inner.execute(() => 1);
    const sdk = () => nested().catch((cause) => Promise.reject(new Error('SDK', { cause })));
    expect(await circuit.execute(nested, { fallback: () => 'cached' })).toBe('cached');
    expect(await circuit.execute(sdk, { fallback: () => 'cached' })).toBe('cached');
    expect(circuit.snapshot().totals).toEqual({ ...NOTHING, ignored: 2 });
  });

  it('answers a refusal that comes through a proxy, and ends the call', async () => {
    const [circuit, inner] = [new OriginCircuit(), new OriginCircuit()];
    inner.open();
    const nested = () => inner.execute(() => 1).catch((it) => Promise.reject(new Proxy(it, {})));
    expect(await circuit.execute(nested, { fallback: () => 'cached' })).toBe('cached');
    expect(circuit.explain().inFlight).toBe(0);
  });

  it.each([
    ['a 404', statusError(404)],
    ['a cancellation', new DOMException('left', 'AbortError')],
    ['an ignored error', new SyntaxError('bad input')],
  ])('does not run for %s, 100 of which leave the circuit closed', async (_, error) => {
    const { circuit } = rig({ ignoreErrors: [SyntaxError] });
    for (let call = 0; call < 100; call++) {
      expect(await rejection(circuit.execute(throwing(error), { fallback }))).toBe(error);
    }
    expect(circuit.state).toBe('closed');
  });

  it('does not replace a result, even one that counts as a failure', async () => {
    const { circuit } = rig({ shouldHandle: () => true });
    expect(await circuit.execute(() => 'stale', { fallback })).toBe('stale');
  });

  it('runs for a call that fails after the circuit has opened', async () => {
    const { circuit } = rig();
    const late = hang(circuit, { fallback: () => 'cached' });
    circuit.open();
    expect(await late.fail()).toBe('cached');
  });

  it('may reject or throw, which the caller sees and the circuit does not', async () => {
    const [{ circuit }, error] = [openRig(), new Error('no cache')];
    for (const fallback of [throwing(error), () => Promise.reject(error)]) {
      expect(await rejection(circuit.execute(() => 1, { fallback }))).toBe(error);
    }
    expect(circuit.snapshot().totals).toEqual({ ...NOTHING, failure: 1, refused: 2 });
  });
});

describe('wrap', () => {
  it('passes on its own arguments and this', async () => {
    const add = rig().circuit.wrap(function (this: { base: number }, ...terms: number[]) {
      return [this.base, ...terms];
    });
    expect(await add.call({ base: 1 }, 2, 3)).toEqual([1, 2, 3]);
  });

  it('applies the options as they were given to every call', async () => {
    const { circuit } = rig({ threshold: 1 });
    const [fn, options] = [jest.fn(throwing()), { fallback: () => 'cached' }];
    const wrapped = circuit.wrap(fn, options);
    options.fallback = () => 'changed';
    expect([await wrapped(), await wrapped()]).toEqual(['cached', 'cached']);
    expect(fn).toHaveBeenCalledTimes(1);
  });
});

describe('a permit', () => {
  it.each([
    ['succeed', 'success'],
    ['fail', 'failure'],
    ['release', 'ignored'],
  ] as const)('counts only its first settlement: %s', (first, total) => {
    const { circuit } = rig();
    const permit = circuit.acquire();
    for (const ending of [first, 'succeed', 'fail', 'release'] as const)
      permit[ending](new Error());
    expect(circuit.snapshot().totals).toEqual({ ...NOTHING, [total]: 1 });
  });

  it('has the error of fail() classified, once', () => {
    const [shouldHandle, error] = [jest.fn(), statusError(404)];
    const { circuit } = rig({ shouldHandle });
    const permit = circuit.acquire();
    permit.fail(error);
    permit.fail(error);
    expect(shouldHandle.mock.calls).toEqual([[{ type: 'error', error }, { name: 'db' }]]);
    expect(circuit.snapshot().totals).toEqual({ ...NOTHING, success: 1 });
  });

  it('closes the circuit with an empty result when it is a probe that succeeds', () => {
    const onClosed = jest.fn();
    dueRig({ onClosed }).circuit.acquire().succeed();
    expect(onClosed.mock.lastCall[0].outcome).toEqual({ type: 'result' });
  });
});
