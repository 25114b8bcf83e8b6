// npm run bench -- [filter…] [--heats N]
// A filter is part of a row's name, a group of `scenarios/index.mjs`, or `headline`.
// BREAKER_DIST=path/to/dist measures another build as "ours".
import { parseArgs } from 'node:util';
import { machine, mark, printTable, times, versionsOf } from '../report.mjs';
import { measureCost } from './measure.mjs';
import { groups, isRefusal, PLAIN_PEERS, TIMED_PEERS } from './scenarios/index.mjs';
import { TROUBLE_BUDGET } from './scenarios/trouble.mjs';
import { measureThroughput } from './throughput.mjs';

const TITLES = { functions: 'Functions', methods: 'Methods', requests: 'HTTP', memory: 'Memory' };
const COST_HEAD = [
  'path',
  'no breaker',
  'ours',
  'cockatiel, timeout',
  'opossum, timeout',
  'cockatiel',
  'opossum',
  'of cheaper peer',
  'budget',
];

const { positionals: filters, values } = parseArgs({
  allowPositionals: true,
  options: { heats: { type: 'string' } },
});

function chosen(group) {
  const matches = ({ name, isHeadline }, filter) =>
    filter === group ||
    (filter === 'headline' && isHeadline) ||
    name.replaceAll('`', '').includes(filter.replaceAll('`', ''));
  return groups[group].filter((it) => !filters.length || filters.some((by) => matches(it, by)));
}

function planFor({ heap, isHeadline }) {
  if (heap) return { heats: 1, warmUp: 0, rounds: 1 };
  const heats = Number(values.heats ?? (isHeadline ? 5 : 1));
  return { heats, warmUp: 20, rounds: 25 };
}

const whole = (value) => Math.round(value).toLocaleString('en');
const percent = (share) => (share ? `${(share * 100).toFixed(1)}%` : '');

function ratioCell({ ours, best, ratio }) {
  if (best === Infinity) return '';
  // Rounded up, so that it never flatters.
  return ours > 0 && best > 0 ? times(Math.ceil(ratio * 100) / 100) : 'in the noise';
}

/** A row's cells. Where there is a call with no breaker, the others show what they add to it. */
async function costRow(scenario) {
  const { heap, budget } = scenario;
  const costs = await measureCost(scenario, planFor(scenario));
  const { bare, ratio } = costs;

  const unit = heap ? 'B' : 'ns';
  const signed = (cost) => (heap || isRefusal(scenario) || cost < 0 ? '' : '+') + whole(cost);
  const cell = (cost) => (cost === Infinity ? '' : `${signed(cost)} ${unit}`);
  return [
    scenario.name,
    bare ? `${whole(bare)} ns` : '',
    ...['ours', ...TIMED_PEERS, ...PLAIN_PEERS].map((name) => cell(costs[name])),
    ratioCell(costs),
    budget ? `${times(budget)}, ${mark(ratio <= budget)}` : '',
  ];
}

async function troubleRow(scenario) {
  const { bare, ours } = await measureCost(scenario, planFor(scenario));
  return [
    scenario.name,
    `${whole(bare)} ns`,
    `${ours < 0 ? '' : '+'}${whole(ours)} ns`,
    `+${whole(TROUBLE_BUDGET)} ns, ${mark(ours <= TROUBLE_BUDGET)}`,
  ];
}

async function throughputRow(scenario) {
  const { perSecond, share } = await (scenario.measure?.(values.heats) ??
    measureThroughput(scenario));
  return [
    scenario.name,
    `${whole(perSecond)}/s`,
    ...[share.control, share.ours, share.cockatiel, share.opossum].map(percent),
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

const headlines = Object.keys(TITLES)
  .flatMap(chosen)
  .filter(({ isHeadline }) => isHeadline);
await section('The main paths', COST_HEAD, headlines, costRow);
for (const [group, title] of Object.entries(TITLES)) {
  const others = chosen(group).filter(({ isHeadline }) => !isHeadline);
  await section(title, COST_HEAD, others, costRow);
}
await section(
  'A call that succeeds while others fail',
  ['path', 'all is well', 'in trouble', 'budget'],
  chosen('trouble'),
  troubleRow,
);
await section(
  'Throughput on a real server',
  ['path', 'no breaker', 'no breaker again', 'ours', 'cockatiel', 'opossum'],
  ['loopback', 'process'].flatMap(chosen),
  throughputRow,
);
