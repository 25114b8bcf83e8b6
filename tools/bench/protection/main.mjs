import { writeFileSync } from 'node:fs';
import { mark, printTable, times, versionsOf } from '../report.mjs';
import { drawChart } from './chart.mjs';
import { INCIDENTS, LOADS, UNEVEN_INCIDENTS } from './incidents.mjs';
import { scoreAll } from './scores.mjs';
import { DEFAULTS, NO_BREAKER, PEERS, SLOW_CALLS } from './set-ups.mjs';

const CHART = new URL('../../../docs/protection.svg', import.meta.url);
const COMPARED = ['ours', 'best peer', 'of best peer'];

const scores = await scoreAll([DEFAULTS, SLOW_CALLS, ...PEERS, NO_BREAKER], INCIDENTS, LOADS);
const uneven = await scoreAll([DEFAULTS, ...PEERS], UNEVEN_INCIDENTS, LOADS);
const ranked = [...scores.values()].sort((a, b) => a.seconds() - b.seconds());
const ours = scores.get(DEFAULTS);
const rates = LOADS.map(({ rate }) => rate);

const tenths = (value) => value.toFixed(1);
const total = (score) => score.seconds();

/** The cells for one `figure` of a set-up of ours beside the lowest peer's, and for its `target`. */
function compare(figure, { own = DEFAULTS, among = scores, target } = {}) {
  const mine = figure(among.get(own));
  const best = Math.min(...PEERS.map((peer) => figure(among.get(peer))));
  const verdict = target ? [`≤ ${times(target)}`, mark(mine / best <= target)] : [];
  return [tenths(mine), tenths(best), times(mine / best), ...verdict];
}

function printByIncident(title, where, totalOf) {
  const cells = (score) =>
    INCIDENTS.map(({ name }) => tenths(score.seconds({ ...where, incident: name })));
  printTable(
    title,
    ['set-up', ...INCIDENTS.map(({ name }) => name), 'total'],
    ranked.map((score) => [score.name, ...cells(score), totalOf(score)]),
  );
}

const refusedInBlips = ours.calls('refused', { incident: 'blips', rate: 200 });

console.log(`${versionsOf('cockatiel', 'opossum')}.\n`);
printTable(
  'Protection targets',
  ['measure', ...COMPARED, 'target', 'result'],
  [
    ['wrong decisions with no options, in seconds', ...compare(total, { target: 0.9 })],
    ['calls refused under blips, 200/s', `${refusedInBlips}`, '', '', '0', mark(!refusedInBlips)],
    ...[10, 200].map((rate) => [
      `calls caught in a hang's first 10 s, \`slowCallDuration: 1000\`, ${rate}/s`,
      ...compare((score) => score.calls('caught', { incident: 'hang', rate }), {
        own: SLOW_CALLS,
        target: 0.3,
      }),
    ]),
  ],
);
printTable(
  'How much the total depends on the incidents',
  ['wrong decisions with no options, in seconds', ...COMPARED],
  [
    ['incidents of 45 to 75 s', ...compare(total, { among: uneven })],
    ['no blips', ...compare((score) => total(score) - score.seconds({ incident: 'blips' }))],
  ],
);
printByIncident(
  'Wrong decisions, in seconds of traffic',
  {},
  (score) => `${tenths(total(score))} ± ${tenths(score.error())}`,
);
for (const rate of rates) {
  printByIncident(`At ${rate} calls a second`, { rate }, (it) => tenths(it.seconds({ rate })));
}

writeFileSync(CHART, drawChart(ranked, ours, rates));
