// What goes wrong with the origin. Times are in milliseconds.
//
// A kind's `draw(draw, run)` fixes one run's details and returns `{ during, queue?, timeout?, late? }`.
// `during(call, elapsed)` says how a call that is sent during the incident differs from a healthy
// one: its `risk` of failing, how long it `takes`, and, if it fails, `failsAfter` and the `error`.
// `queue()` gives the origin a capacity, and `timeout` is when its callers then give up. Callers who
// have no timeout get every answer, but one that takes longer than `late` is of no use to them.
import { ColdCache } from './cold-cache.mjs';
import { WorkQueue } from './work-queue.mjs';

/** The one failure that is prompt. Every other costs as much as a timeout. */
export const SERVER_ERROR = new Error('The origin failed');
const SLOW_ERROR = new Error('The origin failed after a long wait');
export const TIMEOUT = new DOMException('The operation timed out', 'TimeoutError');
const ABORT = new DOMException('The operation was aborted', 'AbortError');

const failsFast = (call, risk = 1) => ({ risk, failsAfter: 20 * call.pick });
const hangs = (error, failsAfter) => () => ({ during: () => ({ risk: 1, failsAfter, error }) });
const outage = () => ({ during: (call) => failsFast(call) });

const shareFails = (low, high) => (draw) => {
  const risk = draw.uniform(low, high);
  return { during: () => ({ risk }) };
};

/**
 * One spell in each `slot`, at a random moment so that spells cannot fall into step with a break.
 * Returns a function that gives the time left of the spell at a moment, or 0 outside them.
 */
function spells(draw, length, slot, [shortest, longest]) {
  const all = Array.from({ length: Math.ceil(length / slot) }, (_, index) => {
    const lasts = draw.uniform(shortest, longest);
    const room = Math.min(slot, length - index * slot) - lasts;
    const from = index * slot + draw.uniform(0, Math.max(0, room));
    return { from, to: from + lasts };
  });
  return (elapsed) => {
    const spell = all[Math.floor(elapsed / slot)];
    return spell && elapsed >= spell.from ? Math.max(0, spell.to - elapsed) : 0;
  };
}

/** An origin whose capacity goes through `shares` of the demand, in equal parts of the incident. */
function limitedTo(shares, { rate, latency, start, length }) {
  // Enough that a healthy origin has no queue to speak of, even at the lowest rate.
  const healthy = Math.max(4 * rate, 20);
  const steps = [
    { until: start, capacity: healthy },
    ...shares.map((share, index) => ({
      until: start + (length * (index + 1)) / shares.length,
      capacity: share === undefined ? healthy : share * rate,
    })),
    { until: Infinity, capacity: healthy },
  ];
  return { timeout: Math.max(2000, 8 * latency), queue: () => new WorkQueue(steps) };
}

const overload = (draw, run) => limitedTo([draw.uniform(0.3, 0.7)], run);

/** The twelve kinds of the main total. In a `harmless` one, no call should be refused. */
export const KINDS = [
  { name: 'outage', draw: outage },
  { name: 'hang-10s', draw: hangs(TIMEOUT, 10_000) },
  { name: 'hang-abort', draw: hangs(ABORT, 10_000) },
  { name: 'hang-300s', draw: hangs(TIMEOUT, 300_000) },
  { name: 'brown-out', draw: shareFails(0.7, 0.95) },
  {
    name: 'flapping',
    draw(draw) {
      const period = draw.uniform(6000, 30_000);
      return { during: (call, elapsed) => (elapsed % period < period / 2 ? failsFast(call) : {}) };
    },
  },
  { name: 'overload', draw: overload },
  { name: 'partial', harmless: true, draw: shareFails(0.1, 0.35) },
  {
    name: 'blips',
    harmless: true,
    draw(draw, { length }) {
      const leftOfBlip = spells(draw, length, 15_000, [50, 250]);
      return { during: (call, elapsed) => (leftOfBlip(elapsed) > 0 ? failsFast(call) : {}) };
    },
  },
  {
    name: 'pauses',
    harmless: true,
    draw(draw, { length }) {
      const leftOfPause = spells(draw, length, 20_000, [1000, 4000]);
      return {
        during: ({ latency }, elapsed) => ({ takes: latency + leftOfPause(elapsed + latency) }),
      };
    },
  },
  {
    name: 'slowdown',
    harmless: true,
    draw(draw) {
      const factor = draw.uniform(3, 10);
      return { during: (call) => ({ takes: call.latency * factor }) };
    },
  },
  {
    name: 'slow-reports',
    harmless: true,
    draw: () => ({ during: (call) => (call.pick < 0.2 ? { takes: 20_000 } : {}) }),
  },
];

const lateAfter = ({ latency }) => Math.max(5000, 10 * latency);

/** Nothing fails in these, because no caller has a timeout. */
export const NO_TIMEOUT_KINDS = [
  {
    name: 'queue',
    draw: (draw, run) => ({ queue: overload(draw, run).queue, late: lateAfter(run) }),
  },
  {
    // The origin stands still for the first 30 s of each period, and then answers all that waited.
    name: 'freezes',
    draw(draw, run) {
      const period = draw.uniform(40_000, 60_000);
      const leftOfFreeze = (elapsed) => Math.max(0, 30_000 - (elapsed % period));
      return {
        during: ({ latency }, elapsed) => ({ takes: latency + leftOfFreeze(elapsed) }),
        late: lateAfter(run),
      };
    },
  },
];

/**
 * More kinds, to show whether a policy is fitted to the twelve. `batch` is the
 * range of calls that arrive at once, and `workers` that of callers who each wait for an answer
 * before they call again. `always` is like `during`, for the rest of the run. A kind may have
 * `bands` and `lengths` of its own, and `conditions` that it fixes. If it `isSteady`, calls are evenly spaced.
 */
export const FURTHER_KINDS = [
  {
    name: 'ramp',
    draw: (_, { length }) => ({ during: (_call, elapsed) => ({ risk: elapsed / length }) }),
  },
  {
    name: 'gradual-recovery',
    draw: (_, { length }) => ({
      during: (call, elapsed) => failsFast(call, Math.min(1, 2 - (2 * elapsed) / length)),
    }),
  },
  {
    name: 'slow-failures',
    draw(draw) {
      const failsAfter = draw.uniform(2000, 8000);
      return {
        during: (call) => ({
          risk: 1,
          failsAfter: failsAfter * (0.75 + call.pick / 2),
          error: SLOW_ERROR,
        }),
      };
    },
  },
  {
    name: 'most-hang',
    draw(draw) {
      const risk = draw.uniform(0.7, 0.95);
      return { during: () => ({ risk, failsAfter: 30_000, error: TIMEOUT }) };
    },
  },
  {
    // Down for the first third. Then it is three times as slow, and regains its capacity in steps.
    name: 'cold-restart',
    draw: (_, run) => ({
      ...limitedTo([undefined, undefined, 0.3, 0.5, 0.8, 1.3], run),
      during: (call, elapsed) =>
        elapsed < run.length / 3 ? failsFast(call) : { takes: 3 * call.latency },
    }),
  },
  {
    // An outage empties a cache. Behind it is a database that can serve two calls in five.
    name: 'cold-cache',
    bands: [{ name: '100/s', low: 100, high: 100, runsPerSeed: 2 }],
    lengths: [30_000, 60_000],
    isSteady: true,
    conditions: { latency: 10, aftermath: 300_000 },
    draw: (_, { start, length }) => ({
      ...outage(),
      timeout: 1000,
      queue: () =>
        new ColdCache({
          emptiedAt: start + length,
          keys: 600,
          lifetime: 30_000,
          workers: 4,
          work: 100,
          timeout: 1000,
        }),
    }),
  },
  {
    // It answers 503 at once when a call would have to wait for more than half a second.
    name: 'shedding',
    draw: (draw, run) => ({ ...limitedTo([draw.uniform(0.2, 0.7)], run), longestWait: 500 }),
  },
  { name: 'batch-outage', batch: [5, 50], draw: outage },
  { name: 'batch-hang', batch: [5, 50], draw: hangs(TIMEOUT, 30_000) },
  { name: 'workers-outage', workers: [2, 50], draw: outage },
  { name: 'workers-hang', workers: [2, 50], draw: hangs(TIMEOUT, 30_000) },
  { name: 'bimodal-hang', draw: (draw) => ({ ...bimodal(draw), ...hangs(TIMEOUT, 30_000)() }) },
  { name: 'batch-partial', harmless: true, batch: [5, 50], draw: shareFails(0.1, 0.35) },
  {
    name: 'some-hang',
    harmless: true,
    draw(draw) {
      const risk = draw.uniform(0.1, 0.35);
      return { during: () => ({ risk, failsAfter: 30_000, error: TIMEOUT }) };
    },
  },
  {
    name: 'cache-misses',
    harmless: true,
    draw(draw) {
      const { always, miss } = bimodal(draw);
      return { always, during: miss };
    },
  },
];

/** One call in ten misses a cache, and takes 2 to 8 s longer. */
function bimodal(draw) {
  const extra = draw.uniform(2000, 8000);
  const miss = (call) => ({ takes: call.latency + extra });
  return { miss, always: (call) => (call.pick < 0.1 ? miss(call) : {}) };
}
