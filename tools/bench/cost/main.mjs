// npm run bench -- [filter…] [--heats N]
// A filter is part of a row's name, a group of `scenarios/index.mjs`, or `targets`.
import { parseArgs } from 'node:util';
import { machine, mark, printTable, times, versionsOf } from '../report.mjs';
import { measureCost } from './measure.mjs';
import { groups, isRefusal } from './scenarios/index.mjs';
import { measureThroughput } from './throughput.mjs';

const TITLES = { functions: 'Functions', methods: 'Methods', requests: 'HTTP', memory: 'Memory' };
const THROUGHPUT_TARGET = 0.98;
const COST_HEAD = ['path', 'no breaker', 'ours', 'cockatiel', 'opossum', 'of best peer'];

const { positionals: filters, values } = parseArgs({
  allowPositionals: true,
  options: { heats: { type: 'string' } },
});

function chosen(group) {
  const matches = ({ name, target }, filter) =>
    filter === group ||
    (filter === 'targets' && target) ||
    name.replaceAll('`', '').includes(filter.replaceAll('`', ''));
  return groups[group].filter((it) => !filters.length || filters.some((by) => matches(it, by)));
}

function planFor({ heap, target }) {
  if (heap) return { heats: 1, warmUp: 0, rounds: 1 };
  const heats = Number(values.heats ?? (target ? 5 : 1));
  return { heats, warmUp: 20, rounds: 25 };
}

const whole = (value) => Math.round(value).toLocaleString('en');
const percent = (share) => `${(share * 100).toFixed(1)}%`;

function ratioCell({ ours, best, ratio }) {
  if (best === Infinity) return '';
  // Rounded up, so that a near miss does not print as its target.
  return ours > 0 && best > 0 ? times(Math.ceil(ratio * 100) / 100) : 'in the noise';
}

/** A row's cells. Where there is a call with no breaker, the others show what they add to it. */
async function costRow(scenario) {
  const { target, heap } = scenario;
  const costs = await measureCost(scenario, planFor(scenario));
  const { bare, ours, cockatiel, opossum, ratio } = costs;

  const unit = heap ? 'B' : 'ns';
  const signed = (cost) => (heap || isRefusal(scenario) || cost < 0 ? '' : '+') + whole(cost);
  const cell = (cost) => (cost === Infinity ? '' : `${signed(cost)} ${unit}`);
  return [
    scenario.name,
    bare ? `${whole(bare)} ns` : '',
    ...[ours, cockatiel, opossum].map(cell),
    ratioCell(costs),
    ...(target ? [`≤ ${times(target)}`, mark(ratio <= target)] : []),
  ];
}

async function throughputRow(scenario) {
  const { perSecond, share } = await measureThroughput(scenario);
  return [
    scenario.name,
    `${whole(perSecond)}/s`,
    ...[share.control, share.ours, share.cockatiel, share.opossum].map(percent),
    `≥ ${percent(THROUGHPUT_TARGET)}`,
    mark(share.ours >= THROUGHPUT_TARGET),
  ];
}

async function section(title, head, scenarios, toRow) {
  const rows = [];
  for (const scenario of scenarios) rows.push(await toRow(scenario));
  printTable(title, head, rows);
}

if (Object.keys(groups).flatMap(chosen).length === 0) {
  throw new Error(`No row matches: ${filters.join(', ')}`);
}
console.log(`${machine()}; ${versionsOf('cockatiel', 'opossum', 'ofetch')}.\n`);

const targets = Object.keys(TITLES)
  .flatMap(chosen)
  .filter(({ target }) => target);
await section('Cost targets', [...COST_HEAD, 'target', 'result'], targets, costRow);
for (const [group, title] of Object.entries(TITLES)) {
  const others = chosen(group).filter(({ target }) => !target);
  await section(title, COST_HEAD, others, costRow);
}
await section(
  'Throughput on a real server',
  ['path', 'ofetch', 'ofetch again', 'ours', 'cockatiel', 'opossum', 'target', 'result'],
  chosen('loopback'),
  throughputRow,
);
