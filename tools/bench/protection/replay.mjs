import { setImmediate } from 'node:timers/promises';
import { VirtualTime } from '../../../spec/support/virtual-time.cjs';
import { seededRandom } from '../random.mjs';
import { Origin } from './origin.mjs';

const ifRefused = ({ outcome }) => (outcome === 'succeeded' ? 'lost' : 'spared');

/** A breaker that holds calls back behind hung probes can take several hangs to end them all. */
const LONGEST_DRAIN = 3_600_000;

/** What a call costs that is sent in vain. A lost success costs 1. */
export const COSTS = { failed: 0.2, timedOut: 1 };

/**
 * Sends a run's calls through a fresh breaker, and gives each one's outcome:
 *
 * - `succeeded`, `failed` promptly, or `timedOut`, as did one that was answered too late to be of use
 * - `cutOff` by the breaker's own timeout, though it would have succeeded
 * - `lost`: refused, though it would have succeeded
 * - `spared`: refused, and it would have failed
 * - `skipped`: not made, because its worker was waiting
 */
export async function replay(run, setUp) {
  const time = new VirtualTime();
  const uninstall = time.install();
  // For the jitter in a break.
  Math.random = seededRandom(-run.seed);
  const guard = setUp.make();
  const origin = new Origin(run);
  const outcomes = run.calls.map(() => 'skipped');
  const waiting = new Set();
  let pending = 0;

  function makeCall(call, index) {
    let answer = origin.predict(call, time.now);
    let sent = false;
    let answered = false;
    // A breaker may hold a call back, so its fate is read again when it is really sent.
    const send = () =>
      new Promise((resolve, reject) => {
        sent = true;
        answer = origin.receive(call, time.now);
        setTimeout(() => {
          answered = true;
          if (answer.error) reject(answer.error);
          else resolve();
        }, answer.after);
      });
    const end = () => {
      if (answered) outcomes[index] = answer.outcome;
      else if (sent) outcomes[index] = answer.outcome === 'succeeded' ? 'cutOff' : 'timedOut';
      else outcomes[index] = ifRefused(answer);
      waiting.delete(call.worker);
      pending--;
    };

    pending++;
    if (call.worker !== undefined) waiting.add(call.worker);
    guard(send, call).then(end, end);
  }

  for (const [index, call] of run.calls.entries()) {
    // The calls of a batch start in one turn of the event loop.
    if (call.at > time.now) await time.advanceTo(call.at);
    if (!waiting.has(call.worker)) makeCall(call, index);
  }
  const deadline = time.now + LONGEST_DRAIN;
  while (pending > 0 && time.now < deadline) await time.advanceTo(time.now + 10_000);
  uninstall();
  if (pending > 0) throw new Error(`${pending} calls never ended behind ${setUp.name}`);
  // A turn of the real event loop lets Node forget the rejections that it has been tracking.
  await setImmediate();
  return outcomes;
}

/** The outcomes behind a gate that knows each call's risk, and sends it if that is the cheaper bet. */
export function replayIdeal(run) {
  const origin = new Origin(run);
  const busyUntil = new Map();
  return run.calls.map((call) => {
    if (busyUntil.get(call.worker) > call.at) return 'skipped';
    const answer = origin.predict(call, call.at);
    const { risk, failure, outcome, after } = answer;
    if (risk * COSTS[failure] >= 1 - risk) return ifRefused(answer);
    origin.receive(call, call.at);
    if (call.worker !== undefined) busyUntil.set(call.worker, call.at + after);
    return outcome;
  });
}
