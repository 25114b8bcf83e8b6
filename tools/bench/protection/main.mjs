// Counts each breaker's wrong decisions over simulated incidents, in virtual time.
//
//   --seeds N        how many seeds
//   --first-seed N   tune on seeds up to 1000, so that the default ones stay unseen
//   --only TEXT      only the set-ups whose name holds TEXT, such as "ours". Can be repeated
//   --kind NAME      only this kind of incident. Can be repeated
//   --further        the further kinds, instead of the twelve
//   --chart          only draw docs/protection.svg, which a run with no flags does too
import { writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { versionsOf } from '../report.mjs';
import { drawChart } from './chart.mjs';
import { FURTHER_KINDS, KINDS } from './incidents.mjs';
import { scoreAll } from './scores.mjs';
import { NO_BREAKER, OURS, PEERS } from './set-ups.mjs';
import { printScores } from './tables.mjs';

const CHART = new URL('../../../docs/protection.svg', import.meta.url);

const { values: flags } = parseArgs({
  options: {
    seeds: { type: 'string', default: '20' },
    'first-seed': { type: 'string', default: '2001' },
    only: { type: 'string', multiple: true },
    kind: { type: 'string', multiple: true },
    further: { type: 'boolean' },
    chart: { type: 'boolean' },
  },
});

function wholeNumber(flag) {
  if (/^[1-9]\d*$/.test(flags[flag])) return Number(flags[flag]);
  throw new RangeError(`--${flag} must be a whole number from 1, not "${flags[flag]}"`);
}

/** Those of `all` whose name fits one of the flag's values, or undefined without the flag. */
function chosen(flag, all, fits) {
  const unknown = flags[flag]?.find((value) => !all.some(({ name }) => fits(name, value)));
  if (unknown !== undefined) {
    const names = all.map(({ name }) => name).join('; ');
    throw new RangeError(`--${flag} "${unknown}" fits none of: ${names}`);
  }
  return flags[flag] && all.filter(({ name }) => flags[flag].some((value) => fits(name, value)));
}

const allSetUps = [OURS, ...PEERS, NO_BREAKER];
const setUps = chosen('only', allSetUps, (name, text) => name.includes(text)) ?? allSetUps;
const kinds =
  chosen('kind', [...KINDS, ...FURTHER_KINDS], (name, text) => name === text) ??
  (flags.further ? FURTHER_KINDS : KINDS);
const first = wholeNumber('first-seed');
const seeds = Array.from({ length: wholeNumber('seeds') }, (_, index) => first + index);

// Stack traces of refusals would take most of the time.
Error.stackTraceLimit = 0;
if (flags.chart || process.argv.length === 2) writeFileSync(CHART, await drawChart());
if (!flags.chart) {
  const scores = await scoreAll(setUps, kinds, seeds, (kind) => {
    if (process.stderr.isTTY) console.error(`Replaying ${kind.name}…`);
  });
  console.log(`${versionsOf('cockatiel', 'opossum')}. Seeds ${first} to ${seeds.at(-1)}.\n`);
  printScores(scores, kinds);
}
