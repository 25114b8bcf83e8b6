import { setImmediate } from 'node:timers/promises';

const BATCHES = 10;

/** Prints a figure beside its limit, and makes the process fail if the limit is broken. */
export function limit(holds, text) {
  console.log(`  ${holds ? 'ok  ' : 'FAIL'} ${text}`);
  if (!holds) process.exitCode = 1;
}

/** The heap's size in MiB, after a full collection. */
export async function heapInUse() {
  // What a WeakRef points to outlives the task that touched it.
  await setImmediate();
  // The engine keeps the last text that a regular expression matched.
  /./.test('.');
  globalThis.gc();
  return process.memoryUsage().heapUsed / 2 ** 20;
}

/**
 * Makes the calls one after another, in ten batches. The first fills the registry and warms the
 * compiler. Times are CPU microseconds a call, which other processes disturb less than the clock.
 */
export async function measure(calls, call) {
  const size = calls / BATCHES;
  const times = [];
  const heaps = [];
  for (let start = 0; start < calls; start += size) {
    const before = process.cpuUsage();
    for (let index = start; index < start + size; index++) await call(index);
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / size);
    heaps.push(await heapInUse());
  }
  return {
    early: Math.min(...times.slice(1, 4)),
    late: Math.min(...times.slice(-3)),
    heap: heaps[0],
    growth: Math.max(...heaps) - heaps[0],
  };
}

/** Holds a run's heap to at most `allowed` MiB over its size after the first batch. */
export function limitGrowth({ heap, growth }, allowed) {
  limit(
    growth <= allowed,
    `heap: ${heap.toFixed(1)} MiB, grew by ${growth.toFixed(2)} (limit ${allowed})`,
  );
}
