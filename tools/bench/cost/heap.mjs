import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { ANSWER, dependency } from './dependency.mjs';

const SUCCESSES = 10;

async function serve(call, first, count, failures) {
  for (let i = first; i < first + count; i++) {
    dependency.down = false;
    for (let n = 0; n < SUCCESSES; n++) assert.equal(await call(i), ANSWER);
    dependency.down = true;
    for (let n = 0; n < failures; n++) await assert.rejects(call(i));
  }
}

async function heapUsed() {
  await setImmediate();
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** The bytes that each circuit holds after it has served calls, with its name and its entry. */
export async function heapForEach({ circuits, failures = 0 }, setUp) {
  // Other circuits go first, so that compiled code is not charged to the measured ones.
  const warm = setUp();
  await serve(warm, circuits, 500, failures);
  const call = setUp();
  const before = await heapUsed();
  await serve(call, 0, circuits, failures);
  const after = await heapUsed();
  // Using them once more keeps the circuits alive through the collection above.
  await serve(warm, circuits, 1, 0);
  await serve(call, 0, 1, 0);
  return (after - before) / circuits;
}
