import { Draw } from './draw.mjs';

/** Calls a second. Quiet runs are cheap and differ more, so each seed gives several. */
export const BANDS = [
  { name: '0.2–2/s', low: 0.2, high: 2, runsPerSeed: 8 },
  { name: '2–20/s', low: 2, high: 20, runsPerSeed: 3 },
  { name: '20–200/s', low: 20, high: 200, runsPerSeed: 1 },
];

const LENGTHS = [5000, 300_000];
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The bands in which `kind` is replayed. */
export const bandsOf = (kind) => kind.bands ?? BANDS;

const hash = (text) => [...text].reduce((sum, it) => Math.imul(sum, 31) + it.codePointAt(0), 7);

/**
 * One incident and the calls that meet it. Every set-up gets the same arrivals, latencies and luck.
 * `fixed` sets some of the conditions instead of drawing them.
 */
export function drawRun(kind, band, index, fixed = kind.conditions) {
  const cell = hash(`${kind.name} ${band.name}`);
  const seed = cell + index;
  const draw = new Draw(seed);
  // The length sways a score most. Steps of the golden ratio spread it evenly over any series of runs.
  const lengthQuantile = (new Draw(cell).unit() + index * GOLDEN_RATIO) % 1;
  const [shortest, longest] = kind.lengths ?? LENGTHS;
  const conditions = {
    rate: draw.logUniform(band.low, band.high),
    latency: draw.logUniform(20, 1000),
    length: shortest * (longest / shortest) ** lengthQuantile,
    background: draw.oneOf([0, 0.002, 0.02]),
    start: draw.uniform(60_000, 90_000),
    aftermath: 60_000,
    ...fixed,
  };
  const incident = kind.draw(draw, conditions, band);
  const calls = incident.calls ?? drawCalls(draw, kind, conditions);
  // An incident that brings traffic of its own says at what rate calls come while it lasts.
  return { ...conditions, rate: incident.rate ?? conditions.rate, seed, incident, calls };
}

function drawCalls(draw, kind, { rate, latency, start, length, aftermath }) {
  const batch = kind.batch ? Math.round(draw.logUniform(...kind.batch)) : 1;
  const workers = kind.workers && Math.round(draw.logUniform(...kind.workers));
  const meanGap = (1000 * batch) / rate;
  const gap = () => (kind.isSteady ? meanGap : draw.exponential(meanGap));

  const calls = [];
  for (let at = gap(); at < start + length + aftermath; at += gap()) {
    for (let i = 0; i < batch; i++) {
      calls.push({
        at,
        latency: draw.logNormal(latency, 0.5),
        // The call fails if this is under the risk at the moment when it is sent.
        luck: draw.unit(),
        // For an incident's other choices about this call.
        pick: draw.unit(),
        // A worker that is waiting for an answer skips the call.
        worker: workers && Math.floor(draw.uniform(0, workers)),
      });
    }
  }
  return calls;
}
