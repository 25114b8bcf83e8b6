const LENGTH = 60_000;
const BLIP = 150;
const BLIP_SLOT = 10_000;

/** How long a call hangs before it fails. */
export const HANG = 10_000;

const steady = (share) => () => (time) => (time >= 0 && time < LENGTH ? share : 0);

/** One blip in each slot, at a random moment, so that they cannot fall into step with a break. */
function blips(random) {
  const starts = Array.from(
    { length: LENGTH / BLIP_SLOT },
    (_, slot) => slot * BLIP_SLOT + random() * (BLIP_SLOT - BLIP),
  );
  return (time) => (starts.some((start) => time >= start && time < start + BLIP) ? 1 : 0);
}

/**
 * What goes wrong. `draw(random)` gives the share of calls that fail, by the milliseconds from the
 * incident's start to their sending. A failure takes `failsAfter`, or else as long as a success.
 */
export const INCIDENTS = [
  { name: 'outage', draw: steady(1) },
  { name: 'hang', draw: steady(1), failsAfter: HANG },
  { name: 'brown-out', draw: steady(0.8) },
  { name: 'partial', draw: steady(0.15) },
  { name: 'blips', draw: blips },
  { name: 'background', draw: steady(0.02) },
].map((incident) => ({ ...incident, length: LENGTH }));

/** Calls a second. A quieter origin's runs differ more from each other, so it gets more seeds. */
export const LOADS = [
  { rate: 0.5, seeds: 200 },
  { rate: 10, seeds: 40 },
  { rate: 200, seeds: 5 },
];
