import { mark, printTable, times } from '../report.mjs';
import { bandsOf } from './run.mjs';
import { NO_BREAKER } from './set-ups.mjs';

const MEASURES = { cost: 'score', lost: 'lost successes', healthy: 'refused of healthy parts' };

const tenths = (value) => value.toFixed(1);
const harmless = ({ kind }) => kind.harmless;

const ranked = (scores, where) =>
  scores.toSorted((a, b) => a.total('cost', where) - b.total('cost', where));

function withError(score, measure, where) {
  const error = score.error(measure, where);
  return tenths(score.total(measure, where)) + (Number.isNaN(error) ? '' : ` ± ${tenths(error)}`);
}

function printTotals({ title, kinds }, scores, measures) {
  const hasHarmless = kinds.some((kind) => kind.harmless);
  printTable(
    `${title}: totals, in seconds of traffic`,
    ['set-up', ...measures.map((measure) => MEASURES[measure]), 'lost in harmless kinds'],
    ranked(scores).map((score) => [
      score.setUp.name,
      ...measures.map((measure) => withError(score, measure)),
      hasHarmless ? withError(score, 'lost', harmless) : '',
    ]),
  );
}

/** A breaker that never opens loses least, so every measure is of the peer with the best score. */
function printRatios({ title, targets }, ours, peer, measures) {
  printTable(
    `${title}: beside the best peer (${peer.setUp.name})`,
    ['measure', 'ours', 'best peer', 'of best peer', 'target'],
    measures.map((measure) => {
      const ratio = ours.total(measure) / peer.total(measure);
      const target = targets?.[measure];
      return [
        MEASURES[measure],
        tenths(ours.total(measure)),
        tenths(peer.total(measure)),
        Number.isFinite(ratio) ? times(ratio) : '',
        target ? `${times(target)}, ${mark(ratio <= target)}` : '',
      ];
    }),
  );
}

function printByKind({ title, kinds }, score, peers, measure) {
  const cell = (it, where) =>
    `${tenths(it.total('cost', where))} (${tenths(it.total(measure, where))})`;
  const bands = [...new Set(kinds.flatMap(bandsOf))];
  const rows = kinds.map((kind) => {
    const ofKind = (it) => it.kind === kind;
    return [
      kind.name + (kind.harmless ? ' (harmless)' : ''),
      ...bands.map((band) =>
        bandsOf(kind).includes(band) ? cell(score, (it) => ofKind(it) && it.band === band) : '',
      ),
      cell(score, ofKind),
      peers.length > 0 ? cell(ranked(peers, ofKind)[0], ofKind) : '',
    ];
  });
  printTable(
    `${title}: score (and ${MEASURES[measure]}) of ${score.setUp.name}`,
    ['kind', ...bands.map(({ name }) => name), 'all', 'best peer for this kind'],
    rows,
  );
}

/** Prints a group's totals, ours beside the best peer, and both of those by kind and band. */
export function printScores(group, scores) {
  const ours = scores.find(({ setUp }) => setUp === group.ours);
  const peers = scores.filter(({ setUp }) => setUp !== group.ours && setUp !== NO_BREAKER);
  const [best] = ranked(peers);
  const measures = group.name === 'parts' ? ['cost', 'lost', 'healthy'] : ['cost', 'lost'];
  printTotals(group, scores, measures);
  if (ours && best) printRatios(group, ours, best, measures);
  if (ours) printByKind(group, ours, peers, measures.at(-1));
  const other = best ?? scores.find((score) => score !== ours);
  if (other) printByKind(group, other, [], measures.at(-1));
}
