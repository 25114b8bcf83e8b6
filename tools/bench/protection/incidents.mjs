const LENGTH = 60_000;
const BLIP = 150;
const BLIP_SLOT = 10_000;

/** How long a call hangs before it fails. */
export const HANG = 10_000;

const steady = (share) => (_random, length) => (time) => (time >= 0 && time < length ? share : 0);

/** One blip in each slot, at a random moment, so that they cannot fall into step with a break. */
function blips(random, length) {
  const starts = Array.from(
    { length: Math.floor(length / BLIP_SLOT) },
    (_, slot) => slot * BLIP_SLOT + random() * (BLIP_SLOT - BLIP),
  );
  return (time) => (starts.some((start) => time >= start && time < start + BLIP) ? 1 : 0);
}

/**
 * What goes wrong. `draw(random, length)` gives the share of calls that fail, by the milliseconds
 * from the incident's start to their sending. A failure takes `failsAfter`, or else as long as a
 * success.
 */
export const INCIDENTS = [
  { name: 'outage', draw: steady(1) },
  { name: 'hang', draw: steady(1), failsAfter: HANG },
  { name: 'brown-out', draw: steady(0.8) },
  { name: 'partial', draw: steady(0.15) },
  { name: 'blips', draw: blips },
  { name: 'background', draw: steady(0.02) },
].map((incident) => ({ ...incident, length: () => LENGTH }));

/** The same, lasting 45 to 75 s: exactly 60 s ends in step with a break of 5, 10 or 30 s. */
export const UNEVEN_INCIDENTS = INCIDENTS.map((incident) => ({
  ...incident,
  length: (random) => LENGTH * (0.75 + random() / 2),
}));

/** Calls a second. A quieter origin's runs differ more from each other, so it gets more seeds. */
export const LOADS = [
  { rate: 0.5, seeds: 200 },
  { rate: 10, seeds: 40 },
  { rate: 200, seeds: 5 },
];
