import { writeFileSync } from 'node:fs';
import { mark, printTable, times, versionsOf } from '../report.mjs';
import { drawChart } from './chart.mjs';
import { INCIDENTS, LOADS } from './incidents.mjs';
import { scoreAll } from './scores.mjs';
import { DEFAULTS, FURTHER_PEERS, NO_BREAKER, PEERS, SLOW_CALLS } from './set-ups.mjs';

const CHART = new URL('../../../docs/protection.svg', import.meta.url);

const setUps = [DEFAULTS, SLOW_CALLS, ...PEERS, ...FURTHER_PEERS, NO_BREAKER];
const scores = await scoreAll(setUps, INCIDENTS, LOADS);
const ranked = [...scores.values()].sort((a, b) => a.seconds() - b.seconds());
const ours = scores.get(DEFAULTS);
const rates = LOADS.map(({ rate }) => rate);
const tenths = (value) => value.toFixed(1);

/** A target's row: our `figure` as a share of the lowest among `peers`. */
function against(peers, label, own, figure, limit) {
  const [best] = peers.map((peer) => scores.get(peer)).sort((a, b) => figure(a) - figure(b));
  const ratio = figure(own) / figure(best);
  const figures = [tenths(figure(own)), tenths(figure(best)), times(ratio)];
  return [label, ...figures, `≤ ${times(limit)}`, mark(ratio <= limit)];
}

const total = (score) => score.seconds();
const allPeers = [...PEERS, ...FURTHER_PEERS];
const refusedInBlips = ours.calls('refused', { incident: 'blips', rate: 200 });

console.log(`${versionsOf('cockatiel', 'opossum')}.\n`);
printTable(
  'Protection targets',
  ['measure', 'ours', 'best peer', 'of best peer', 'target', 'result'],
  [
    against(PEERS, 'wrong decisions, defaults', ours, total, 0.9),
    against(allPeers, 'the same, with backoff and count among the peers', ours, total, 0.9),
    ['calls refused under blips, 200/s', `${refusedInBlips}`, '', '', '0', mark(!refusedInBlips)],
    ...[10, 200].map((rate) =>
      against(
        allPeers,
        `calls caught in a hang's first 10 s, \`slowCallDuration: 1000\`, ${rate}/s`,
        scores.get(SLOW_CALLS),
        (score) => score.calls('caught', { incident: 'hang', rate }),
        0.3,
      ),
    ),
  ],
);
printTable(
  'Wrong decisions by incident, in seconds of traffic',
  ['set-up', ...INCIDENTS.map(({ name }) => name), 'total'],
  ranked.map((score) => [
    score.name,
    ...INCIDENTS.map(({ name }) => tenths(score.seconds({ incident: name }))),
    `${tenths(score.seconds())} ± ${tenths(score.error())}`,
  ]),
);
for (const rate of rates) {
  printTable(
    `At ${rate} calls a second`,
    ['set-up', ...INCIDENTS.map(({ name }) => name), 'total'],
    ranked.map((score) => [
      score.name,
      ...INCIDENTS.map(({ name }) => tenths(score.seconds({ incident: name, rate }))),
      tenths(score.seconds({ rate })),
    ]),
  );
}

writeFileSync(CHART, drawChart(ranked, ours, rates));
