import { printTable, times } from '../report.mjs';
import { BANDS } from './run.mjs';
import { OURS, PEERS } from './set-ups.mjs';

const tenths = (value) => value.toFixed(1);
const busy = ({ band }) => band.low >= 2;
const harmless = ({ kind }) => kind.harmless;

const lowest = (scores, where) =>
  scores.toSorted((a, b) => a.total('wrong', where) - b.total('wrong', where))[0];

function withError(score, measure, where) {
  const error = score.error(measure, where);
  return tenths(score.total(measure, where)) + (Number.isNaN(error) ? '' : ` ± ${tenths(error)}`);
}

function printTotals(ranked) {
  printTable(
    'Totals, in seconds of traffic',
    ['set-up', 'wrong decisions', 'from 2 calls/s up', 'lost successes', 'lost in harmless kinds'],
    ranked.map((score) => [
      score.setUp.name,
      withError(score, 'wrong'),
      withError(score, 'wrong', busy),
      withError(score, 'lost'),
      withError(score, 'lost', harmless),
    ]),
  );
}

function printRatios(ours, peers) {
  const row = (label, peer, measure, where) => [
    `${label} (${peer.setUp.name})`,
    tenths(ours.total(measure, where)),
    tenths(peer.total(measure, where)),
    times(ours.total(measure, where) / peer.total(measure, where)),
  ];
  // A breaker that never opens loses least, so losses are compared with the best peer overall.
  printTable(
    'Beside the best peer',
    ['measure', 'ours', 'best peer', 'of best peer'],
    [
      row('wrong decisions', lowest(peers), 'wrong'),
      row('from 2 calls/s up', lowest(peers, busy), 'wrong', busy),
      row('lost successes', lowest(peers), 'lost'),
    ],
  );
}

function printByKind(score, kinds, peers) {
  const cell = (it, where) =>
    `${tenths(it.total('wrong', where))} (${tenths(it.total('lost', where))})`;
  const rows = kinds.map((kind) => {
    const ofKind = (it) => it.kind === kind;
    return [
      kind.name + (kind.harmless ? ' (harmless)' : ''),
      ...BANDS.map((band) => cell(score, (it) => ofKind(it) && it.band === band)),
      cell(score, ofKind),
      peers.length > 0 ? cell(lowest(peers, ofKind), ofKind) : '',
    ];
  });
  printTable(
    `Wrong decisions (and lost successes) of ${score.setUp.name}`,
    ['kind', ...BANDS.map(({ name }) => name), 'all', 'best peer for this kind'],
    rows,
  );
}

/** Prints the totals, ours beside the best peer, and both of those by kind and band. */
export function printScores(scores, kinds) {
  const ours = scores.find(({ setUp }) => setUp === OURS);
  const peers = scores.filter(({ setUp }) => PEERS.includes(setUp));
  printTotals(scores.toSorted((a, b) => a.total('wrong') - b.total('wrong')));
  if (ours && peers.length > 0) printRatios(ours, peers);
  if (ours) printByKind(ours, kinds, peers);
  const other = lowest(peers) ?? scores.find((score) => score !== ours);
  if (other) printByKind(other, kinds, []);
}
