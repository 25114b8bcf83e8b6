import { getEventListeners } from 'node:events';
import { Readable } from 'node:stream';
import { BrokenCircuitError, CircuitOptionsError, TimeoutError } from 'ofetch-breaker';
import { dueRig, openRig, rig, statusError } from '../support/circuit-rig';
import { itemsOf } from '../support/items';
import { rejection } from '../support/rejection';

const NONE = { success: 0, failure: 0, ignored: 0, refused: 0 };
const never = new Promise<never>(() => {});

/** Yields its arguments, waits for those that are promises, and throws those that are errors. */
async function* source(...steps: unknown[]) {
  for (const step of steps) {
    if (step instanceof Error) throw step;
    yield await step;
  }
}

/** A source that gives these items and then hangs, whatever its signal does. */
function hanging(...items: unknown[]) {
  return {
    next: () => (items.length > 0 ? Promise.resolve({ value: items.shift() }) : never),
    return: jest.fn(async () => ({ done: true as const, value: undefined })),
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

beforeEach(() => void jest.useFakeTimers({ doNotFake: ['nextTick'] }));
afterEach(() => {
  expect(jest.getTimerCount()).toBe(0);
  jest.useRealTimers();
});

describe('a stream', () => {
  it('takes its permit at the first next(), and counts at its end', async () => {
    const [{ circuit }, fn] = [rig(), jest.fn(() => source('a'))];
    await circuit.stream(fn).return();
    const stream = circuit.stream(fn, { data: 7 });
    expect(fn).not.toHaveBeenCalled();

    await stream.next();
    expect(circuit.snapshot().totals).toEqual(NONE);
    await stream.next();
    expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });
    expect(fn.mock.calls).toEqual([[{ name: 'db', data: 7, signal: expect.any(AbortSignal) }]]);
  });

  it('that breaks off is a failure, and five of those open the circuit', async () => {
    const [{ circuit }, cut] = [rig(), new Error('cut')];
    const read = () => itemsOf(circuit.stream(() => source('a', cut)));
    for (let call = 0; call < 5; call++) expect(await read()).toEqual(['a', cut]);
    expect(await read()).toEqual([expect.any(BrokenCircuitError)]);
  });

  it('passes as a probe at its first item, or at its end if it is empty', async () => {
    const [long, empty] = [dueRig().circuit, dueRig().circuit];
    await long.stream(() => source('a', never)).next();
    expect(await itemsOf(empty.stream(() => source()))).toEqual([]);
    expect([long.state, empty.state]).toEqual(['closed', 'closed']);
  });

  it('has items that are data, even if they look like a failed response', async () => {
    const { circuit } = rig({ threshold: 1 });
    const items = [{ status: 503, ok: false }, new Response(null, { status: 500 })];
    expect(await itemsOf(circuit.stream(() => source(...items)))).toEqual(items);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });
  });

  it('is slow only if its first item is', async () => {
    const { circuit, clock } = rig({ slowCallDuration: 1000 });
    const stream = circuit.stream(() => source('a', 'b'));
    while (!(await stream.next()).done) clock.advance(5000);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });
  });

  it('rejects bad options at once, and a function that gives no iterable without counting it', async () => {
    const { circuit } = rig();
    expect(() => circuit.stream(source, { idleTimeout: 0 })).toThrow(CircuitOptionsError);
    const stream = circuit.stream((async () => ({})) as never, { fallback: () => ['hidden'] });
    expect((await rejection(stream.next())).message).toMatch('must give an async iterable');
    expect(circuit.snapshot().totals).toEqual({ ...NONE, ignored: 1 });
  });
});

describe('a reader that leaves', () => {
  it('closes the source, is no failure, and leaves no listener', async () => {
    const [{ circuit }, { signal }, items] = [rig(), new AbortController(), hanging('a')];
    for await (const item of circuit.stream(() => items, { signal, idleTimeout: 10 }))
      if (item) break;
    expect(items.return).toHaveBeenCalledTimes(1);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });
    expect(getEventListeners(signal, 'abort')).toEqual([]);
  });

  it.each([
    ['a generator', () => source('a', 'b')],
    ['an iterator with no throw()', () => hanging('a')],
    ['a Node stream', () => Readable.from(['a', 'b'])],
  ])('by throwing its own error into %s is no failure', async (_, fn) => {
    const [{ circuit }, mine] = [rig(), new Error('the client hung up')];
    const stream = circuit.stream(fn);
    await stream.next();
    expect(await rejection(stream.throw(mine))).toBe(mine);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });
  });
});

describe("a stream's signal", () => {
  it('that has aborted already takes no permit', async () => {
    const { circuit } = dueRig();
    const stream = circuit.stream(source, { signal: AbortSignal.abort('stop') });
    expect([await itemsOf(stream), circuit.state]).toEqual([['stop'], 'open']);
  });

  it('ends a wait for a source that ignores it, with no fallback', async () => {
    const [{ circuit }, controller, items] = [rig(), new AbortController(), hanging()];
    const options = { signal: controller.signal, timeout: 1000, fallback: () => ['spare'] };
    const read = itemsOf(circuit.stream(() => items, options));
    await jest.advanceTimersByTimeAsync(10);
    controller.abort('stop');
    expect(await read).toEqual(['stop']);
    expect([items.return.mock.calls.length, circuit.snapshot().totals.failure]).toEqual([1, 0]);
  });

  it.each(['next', 'return'] as const)(
    'closes the source while the reader is busy, whose %s() comes later',
    async (move) => {
      const [{ circuit }, controller, items] = [rig(), new AbortController(), hanging('a', 'b')];
      const stream = circuit.stream(() => items, { signal: controller.signal });
      await stream.next();
      controller.abort('stop');
      expect(circuit.snapshot().totals).toEqual({ ...NONE, success: 1 });

      const end = await stream[move]().catch((error: unknown) => error);
      expect(end).toEqual(move === 'next' ? 'stop' : { done: true });
      expect(items.return).toHaveBeenCalledTimes(1);
    },
  );
});

describe("a stream's time limits", () => {
  it('end the wait for the first item, abort the signal, and close a source that comes late', async () => {
    const [{ circuit }, items] = [rig(), hanging('late')];
    const fn = jest.fn(
      (_: { signal?: AbortSignal }) =>
        new Promise<typeof items>((resolve) => setTimeout(resolve, 2000, items)),
    );
    const read = itemsOf(circuit.stream(fn, { timeout: 1000 }));
    await jest.advanceTimersByTimeAsync(2000);

    expect(await read).toEqual([expect.any(TimeoutError)]);
    expect(fn.mock.calls[0][0].signal?.reason).toBeInstanceOf(TimeoutError);
    expect(items.return).toHaveBeenCalledTimes(1);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, failure: 1 });
  });

  it('run only while the reader waits, and only idleTimeout after the first item', async () => {
    const [{ circuit }, items, ended] = [rig(), hanging('a', 'b'), jest.fn()];
    const stream = circuit.stream(() => items, { timeout: 100, idleTimeout: 1000 });
    await stream.next();
    await jest.advanceTimersByTimeAsync(60_000);
    expect(await stream.next()).toEqual({ done: false, value: 'b' });

    stream.next().catch(ended);
    await jest.advanceTimersByTimeAsync(999);
    expect(ended).not.toHaveBeenCalled();
    await jest.advanceTimersByTimeAsync(1);
    expect(ended).toHaveBeenCalledWith(expect.any(TimeoutError));
    expect(items.return).toHaveBeenCalledTimes(1);
    expect(circuit.snapshot().totals).toEqual({ ...NONE, failure: 1 });
  });
});

describe("a stream's fallback", () => {
  const fallback = (error: unknown) => source('spare', (error as Error).name);

  it('answers a refusal, and a failure before the first item', async () => {
    const refused = openRig().circuit.stream(source, { fallback });
    const failed = rig().circuit.stream(() => source(new Error('down')), { fallback });
    expect(await itemsOf(refused)).toEqual(['spare', 'BrokenCircuitError']);
    expect(await itemsOf(failed)).toEqual(['spare', 'Error']);
  });

  it('answers neither a 404 nor a stream that has begun', async () => {
    const [{ circuit }, missing, cut] = [rig(), statusError(404), new Error('cut')];
    const read = (...steps: unknown[]) =>
      itemsOf(circuit.stream(() => source(...steps), { fallback }));
    expect([await read(missing), await read('a', cut)]).toEqual([[missing], ['a', cut]]);
  });

  it.each(['sorry', 7, {}])('must give items, and not %j', async (value) => {
    const stream = openRig().circuit.stream(source, { fallback: () => value as never });
    expect((await rejection(stream.next())).message).toMatch('must give an iterable of items');
  });
});
