import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { seededRandom } from '../random.mjs';
import { HANG } from './incidents.mjs';
import { VirtualTime } from './virtual-time.mjs';

/** Healthy traffic before an incident, to fill the longest window. */
const LEAD_IN = 30_000;
/** Healthy traffic after it, to outlast a hung probe and the longest break. */
const TAIL = 60_000;
const FAULT = new Error('The dependency failed');

/** The calls of one run. A seed gives every set-up the same arrivals, latencies and luck. */
export function traffic(incident, rate, seed) {
  const random = seededRandom(seed);
  // Up to a second later, so that the incident does not begin on the edge of a bucket.
  const start = LEAD_IN + random() * 1000;
  const length = incident.length(random);
  const shareAt = incident.draw(random, length);
  const end = start + length + TAIL;
  const gap = () => (-Math.log(1 - random()) * 1000) / rate;

  const calls = [];
  for (let at = gap(); at < end; at += gap()) {
    calls.push({ at, luck: random(), latency: 20 + random() * 60 });
  }
  const fails = (call, time) => call.luck < shareAt(time - start);
  return { calls, fails, start, end, seed, failsAfter: incident.failsAfter };
}

/**
 * Sends a run's calls through a fresh breaker, and counts those that were sent and `failed`, that
 * were `refused`, that were refused though they would have succeeded (`lost`), and that failed
 * after being sent in the incident's first 10 s (`caught`).
 */
export async function replay({ calls, fails, start, end, seed, failsAfter }, setUp) {
  const time = new VirtualTime();
  time.install();
  // For the jitter in a peer's backoff.
  Math.random = seededRandom(-seed);
  const guard = setUp.make();
  const tally = { failed: 0, refused: 0, lost: 0, caught: 0 };
  let ended = 0;

  for (const call of calls) {
    await time.advanceTo(call.at);
    let sent = false;
    // cockatiel holds calls back during a probe, so a call's fate is read when it is really sent.
    const send = () =>
      new Promise((resolve, reject) => {
        sent = true;
        if (!fails(call, time.now)) return setTimeout(resolve, call.latency);
        tally.failed++;
        if (time.now < start + HANG) tally.caught++;
        setTimeout(() => reject(FAULT), failsAfter ?? call.latency);
      });
    guard(send).then(
      () => ended++,
      () => {
        ended++;
        if (sent) return;
        tally.refused++;
        if (!fails(call, call.at)) tally.lost++;
      },
    );
  }
  await time.advanceTo(end + HANG);
  assert.equal(ended, calls.length, `Calls that ended behind ${setUp.name}`);
  // A turn of the real event loop lets Node forget the rejections that it has been tracking.
  await setImmediate();
  return tally;
}
