// One outage, one hang and one overload over time, behind our defaults and behind a fixed breaker.
import { KINDS } from './incidents.mjs';
import { TUNED_COCKATIEL } from './peers.mjs';
import { replay, replayIdeal } from './replay.mjs';
import { BANDS, drawRun } from './run.mjs';
import { count, judge } from './scores.mjs';
import { OURS } from './set-ups.mjs';

const CONDITIONS = { rate: 50, latency: 100, length: 60_000, background: 0, start: 60_000 };
const ROWS = [
  { kind: 'outage', title: 'Outage', detail: 'every call fails at once' },
  { kind: 'hang-300s', title: 'Hang', detail: 'no call is answered' },
  { kind: 'overload', title: 'Overload', detail: 'capacity falls, and work queues' },
];
const COLUMNS = [
  { setUp: OURS, title: 'ofetch-breaker, with no options' },
  { setUp: TUNED_COCKATIEL, title: TUNED_COCKATIEL.name },
];
/** From the bottom of a bar to its top. */
const LAYERS = [
  { style: 'served', label: 'served', outcomes: ['succeeded'] },
  { style: 'failed', label: 'sent, and failed', outcomes: ['failed', 'timedOut', 'cutOff'] },
  { style: 'refused', label: 'refused', outcomes: ['spared', 'lost'] },
];

/** The seconds that are shown, counted from the incident's start. */
const [FROM, TO] = [-10, 90];
const MARGIN = 20;
const PANEL = { width: 400, height: 84 };
const GAP = 40;
const TOP = 124;
const ROW = 150;
const WIDTH = 2 * MARGIN + 2 * PANEL.width + GAP;
const HEIGHT = TOP + ROWS.length * ROW;

// The chart brings its own background, because a page's theme need not be the system's.
const STYLE = `
  svg { --page: #fff; --edge: #d0d7de; --ink: #1f2328; --soft: #59636e; --served: #2470c7; --failed: #e8710a; --refused: #d5dbe1 }
  @media (prefers-color-scheme: dark) {
    svg { --page: #14181f; --edge: #3d444d; --ink: #e6edf3; --soft: #a3adb8; --served: #4493f8; --failed: #f0953f; --refused: #39414c }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .title { font-size: 17px }
  .heading { font-size: 14px }
  .title, .heading, .strong { font-weight: 600 }
  .soft { fill: var(--soft) }
  .middle { text-anchor: middle }
  .end { text-anchor: end }
  .page { fill: var(--page); stroke: var(--edge) }
  .served { fill: var(--served) }
  .failed { fill: var(--failed) }
  .refused { fill: var(--refused) }
  .mark { stroke: var(--ink); stroke-dasharray: 3 3 }
`;

const round = (value) => Number(value.toFixed(1));
const text = (x, y, style, content) => `<text x="${x}" y="${y}" class="${style}">${content}</text>`;
const mark = (path) => `<path d="${path}" class="mark"/>`;
const xOf = (second) => round(((second - FROM) / (TO - FROM)) * PANEL.width);
const yOf = (share) => round((1 - share) * PANEL.height);

/** For each second shown, the outcomes of the calls that were made in it. */
function bySecond(run, outcomes) {
  const seconds = Array.from({ length: TO - FROM }, () => []);
  run.calls.forEach(({ at }, index) => {
    seconds[Math.floor((at - run.start) / 1000) - FROM]?.push(outcomes[index]);
  });
  return seconds;
}

/** Each layer is drawn from the floor up to its top, so the lower ones are drawn last. */
function drawLayers(seconds) {
  return LAYERS.map(({ style }, index) => {
    const below = LAYERS.slice(0, index + 1).flatMap(({ outcomes }) => outcomes);
    const steps = seconds.map((all, second) => {
      const share = all.filter((outcome) => below.includes(outcome)).length / all.length;
      return `V${yOf(share)}H${xOf(FROM + second + 1)}`;
    });
    return `<path d="M0 ${PANEL.height}${steps.join('')}V${PANEL.height}Z" class="${style}"/>`;
  }).reverse();
}

async function drawPanel(row, setUp) {
  const kind = KINDS.find(({ name }) => name === row.kind);
  const run = drawRun(kind, BANDS.at(-1), 0, CONDITIONS);
  const outcomes = await replay(run, setUp);
  const counts = count(outcomes);
  const { lost } = judge(run, kind, outcomes, count(replayIdeal(run)));
  const end = run.length / 1000;
  const ticks = [0, 20, 40, 60, 80];
  return [
    ...drawLayers(bySecond(run, outcomes)),
    ...[0, end].map((second) => mark(`M${xOf(second)} 0V${PANEL.height}`)),
    ...ticks.map((second) => text(xOf(second), PANEL.height + 16, 'soft middle', `${second} s`)),
    text(0, -8, 'strong', row.title),
    text(
      PANEL.width,
      -8,
      'end',
      `failed: ${counts.failed + counts.timedOut}, successes lost: ${Math.round(lost * run.rate)}`,
    ),
  ];
}

/** The chart, as SVG. */
export async function drawChart() {
  const title = `What becomes of ${CONDITIONS.rate} calls a second in a one-minute incident`;
  const details = ROWS.map((row) => `${row.title}: ${row.detail}.`).join(' ');
  const shapes = [
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${HEIGHT - 1}" rx="8" class="page"/>`,
    text(MARGIN, 34, 'title', title),
    text(MARGIN, 55, 'soft', details),
    ...LAYERS.flatMap(({ style, label }, index) => [
      `<rect x="${MARGIN + index * 140}" y="68" width="12" height="12" class="${style}"/>`,
      text(MARGIN + index * 140 + 18, 79, 'plain', label),
    ]),
    text(WIDTH - MARGIN, 79, 'soft end', "Height is the share of each second's calls"),
  ];
  for (const [column, { setUp, title: heading }] of COLUMNS.entries()) {
    const left = MARGIN + column * (PANEL.width + GAP);
    shapes.push(text(left, TOP - 10, 'heading', heading));
    for (const [index, row] of ROWS.entries()) {
      const panel = await drawPanel(row, setUp);
      shapes.push(`<g transform="translate(${left} ${TOP + index * ROW + 28})">`, ...panel, '</g>');
    }
  }
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img">
<title>${title}</title>
<style>${STYLE}</style>
${shapes.join('\n')}
</svg>
`;
}
