// Scores each breaker's decisions over simulated incidents, in virtual time.
//
//   --seeds N        how many seeds
//   --first-seed N   tune on seeds up to 1000, so that the default ones stay unseen
//   --only TEXT      only the set-ups whose name holds TEXT, such as "ours". Can be repeated
//   --group NAME     twelve, no-timeout, parts or further. Can be repeated. Default: the first three
//   --kind NAME      only this kind of incident. Can be repeated
//   --tune           every candidate tuning of the peers, in place of the chosen ones
//   --chart          only draw docs/protection.svg, which a run with no flags does too
//
// BREAKER_DIST=path/to/dist measures another build as "ours".
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { versionsOf } from '../report.mjs';
import { drawChart } from './chart.mjs';
import { GROUPS } from './groups.mjs';
import { scoreAll } from './scores.mjs';
import { NO_BREAKER } from './set-ups.mjs';
import { printScores } from './tables.mjs';

const CHART = new URL('../../../docs/protection.svg', import.meta.url);

const { values: flags } = parseArgs({
  options: {
    seeds: { type: 'string', default: '20' },
    'first-seed': { type: 'string', default: '3001' },
    only: { type: 'string', multiple: true },
    group: { type: 'string', multiple: true },
    kind: { type: 'string', multiple: true },
    tune: { type: 'boolean' },
    chart: { type: 'boolean' },
  },
});

function wholeNumber(flag) {
  if (/^[1-9]\d*$/.test(flags[flag])) return Number(flags[flag]);
  throw new RangeError(`--${flag} must be a whole number from 1, not "${flags[flag]}"`);
}

/** A test of whether the flag chooses something, after a check that each value fits one of `all`. */
function chosenBy(flag, all, fits = (name, value) => name === value) {
  const unknown = flags[flag]?.find((value) => !all.some(({ name }) => fits(name, value)));
  if (unknown !== undefined) {
    const names = [...new Set(all.map(({ name }) => name))].join('; ');
    throw new RangeError(`--${flag} "${unknown}" fits none of: ${names}`);
  }
  return ({ name }) => flags[flag]?.some((value) => fits(name, value)) ?? true;
}

const setUpsOf = (group) =>
  flags.tune ? group.candidates : [group.ours, ...group.peers, NO_BREAKER];
const groups = GROUPS.filter(chosenBy('group', GROUPS)).filter(
  ({ onRequest }) => !onRequest || flags.group || flags.kind,
);
const allKinds = groups.flatMap(({ kinds }) => kinds);
const isChosenKind = chosenBy('kind', allKinds);
const isChosenSetUp = chosenBy('only', groups.flatMap(setUpsOf), (name, it) => name.includes(it));
const first = wholeNumber('first-seed');
const seeds = Array.from({ length: wholeNumber('seeds') }, (_, index) => first + index);

// Stack traces of refusals would take most of the time.
Error.stackTraceLimit = 0;
const isFullRun = process.argv.length === 2 && !process.env.BREAKER_DIST;
if (flags.chart || isFullRun) writeFileSync(CHART, await drawChart());
if (!flags.chart) {
  console.log(`${versionsOf('cockatiel', 'opossum')}. Seeds ${first} to ${seeds.at(-1)}.\n`);
  for (const group of groups) {
    const kinds = group.kinds.filter(isChosenKind);
    const setUps = setUpsOf(group).filter(isChosenSetUp);
    if (kinds.length === 0 || setUps.length === 0) continue;
    // A target is for a whole group, beside all of its peers.
    const targets = flags.kind || flags.only ? undefined : group.targets;
    printScores({ ...group, kinds, targets }, await scoreAll(setUps, kinds, seeds));
  }
}
