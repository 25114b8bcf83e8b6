import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';

let found: Record<
  'bytesForEachClient' | 'abortAfterCollection' | 'socketsLetGo' | 'heldBySignal',
  object
>;
let warnings: string;

// The process sets timeouts of an hour, so its exit shows that none is left.
beforeAll(async () => {
  const script = join(__dirname, 'collection-process.mjs');
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--expose-gc', script], {
    timeout: 100_000,
  });
  found = JSON.parse(stdout);
  warnings = stderr;
}, 120_000);

describe('a client made for each request leaves the heap flat', () => {
  it.each([
    ['from create()', 'child'],
    ['on a shared registry', 'sharedRegistry'],
    ['with its own registry and a shared control', 'sharedControl'],
    ['with a control of its own', 'ownControl'],
  ])('%s', (_, key) => {
    // Each client's callback holds 800 bytes.
    expect(found.bytesForEachClient[key]).toBeLessThan(100);
  });
});

describe.each([
  ['native', 'native'],
  ['native, inside a Request', 'nativeRequest'],
  ['a streamed call', 'stream'],
])('a long-lived signal given to %s', (_, key) => {
  it('can still abort the body after a collection', () => {
    expect(found.abortAfterCollection[key]).toBe('AbortError');
  });

  it('lets the sockets of unread responses go', () => {
    expect(found.socketsLetGo[key]).toBe(10);
  });

  it('holds nothing once the responses are collected', () => {
    expect(found.heldBySignal[key]).toEqual({ bodies: 0, listeners: 0 });
  });
});

it('a long-lived signal raises no warning', () => {
  expect(warnings).toBe('');
});
