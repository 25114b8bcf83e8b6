import { TimeoutError, type CircuitOptions } from 'ofetch-breaker';
import { rig } from '../support/circuit-rig';

const redirect = Object.assign(new Error(), { digest: 'NEXT_REDIRECT;replace;/;307;' });
const invalid = Object.assign(new Error(), { issues: [] });
const timeout = new DOMException('timed out', 'TimeoutError');

/** The verdict on a call that throws `error`, and whether its fallback ran. */
async function ended(error: unknown, options?: CircuitOptions, abortReason?: unknown) {
  const { circuit, registry } = rig(options);
  const controller = new AbortController();
  const fallback = jest.fn();
  let verdict: unknown;
  registry.on('settled', (event) => (verdict = event.verdict));
  const call = () => {
    if (abortReason) controller.abort(abortReason);
    throw error;
  };
  await circuit.execute(call, { fallback, signal: controller.signal }).catch(() => {});
  return [verdict, fallback.mock.calls.length > 0];
}

describe("a framework's control flow", () => {
  it('gets no fallback, even if shouldHandle calls it a failure', async () => {
    expect(await ended(redirect, { shouldHandle: () => true })).toEqual(['failure', false]);
  });

  it('gets no fallback, even if the signal has timed out', async () => {
    expect(await ended(redirect, {}, timeout)).toEqual(['ignore', false]);
  });
});

describe("a validator's error", () => {
  it('gets the fallback only if shouldHandle calls it a failure', async () => {
    expect(await ended(invalid)).toEqual(['ignore', false]);
    expect(await ended(invalid, { shouldHandle: () => true })).toEqual(['failure', true]);
  });
});

describe('our own TimeoutError', () => {
  it('is a failure even if the caller had cancelled', async () => {
    expect(await ended(new TimeoutError(), {}, 'left')).toEqual(['failure', true]);
  });
});

describe('a fault of this process', () => {
  const original = Object.getOwnPropertyDescriptor(globalThis, 'navigator');
  const setOnLine = (onLine: boolean) =>
    Object.defineProperty(globalThis, 'navigator', { value: { onLine }, configurable: true });

  afterEach(() => {
    Reflect.deleteProperty(globalThis, 'navigator');
    if (original) Object.defineProperty(globalThis, 'navigator', original);
  });

  it.each(['EMFILE', 'ENFILE'])('is ignored, and gets the fallback: %s', async (code) => {
    const error = new TypeError('fetch failed', { cause: { code } });
    expect(await ended(error)).toEqual(['ignore', true]);
  });

  it.each([
    ['Chromium', new TypeError('Failed to fetch')],
    ['Firefox', new TypeError('NetworkError when attempting to fetch resource.')],
    ['Safari', new TypeError('Load failed')],
    ['axios', Object.assign(new Error('Network Error'), { code: 'ERR_NETWORK' })],
  ])("includes %s's network error, only while the browser is offline", async (_, error) => {
    setOnLine(false);
    expect(await ended(error)).toEqual(['ignore', true]);
    setOnLine(true);
    expect(await ended(error)).toEqual(['failure', true]);
  });

  it('does not include other errors while the browser is offline', async () => {
    setOnLine(false);
    expect(await ended(new TypeError('x is not a function'))).toEqual(['failure', true]);
  });
});
