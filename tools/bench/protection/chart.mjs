const WIDTH = 880;
const MARGIN = 20;
const LABELS = 235;
const TOP = 122;
const ROW = 26;
const BAR = 14;
/** Room beside a panel's longest bar, for its figure. */
const GUTTER = 44;

const PARTS = [
  { kind: 'failed', label: 'sent, and failed' },
  { kind: 'lost', label: 'refused, but would have succeeded' },
];

// The chart brings its own background, because a page's theme need not be the system's.
const STYLE = `
  svg { --page: #fff; --edge: #d0d7de; --ink: #1f2328; --soft: #59636e; --band: #eaeef2; --failed: #d9730d; --lost: #2470c7 }
  @media (prefers-color-scheme: dark) {
    svg { --page: #14181f; --edge: #3d444d; --ink: #e6edf3; --soft: #a3adb8; --band: #272e38; --failed: #f0953f; --lost: #58a6ff }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink) }
  .title { font-size: 17px }
  .title, .strong { font-weight: 600 }
  .soft { fill: var(--soft) }
  .page { fill: var(--page); stroke: var(--edge) }
  .band { fill: var(--band) }
  .failed { fill: var(--failed) }
  .lost { fill: var(--lost) }
`;

const round = (value) => Number(value.toFixed(1));
const text = (x, y, style, content) =>
  `<text x="${round(x)}" y="${y}" class="${style}">${content}</text>`;
const rect = (x, y, width, height, style, radius = 0) =>
  `<rect x="${round(x)}" y="${y}" width="${round(width)}" height="${height}" rx="${radius}" class="${style}"/>`;

/** An SVG of each score's wrong decisions, best first: a panel for the total and one for each rate. */
export function drawChart(scores, highlighted, rates) {
  const ranked = scores.toSorted((a, b) => a.seconds() - b.seconds());
  const panels = [
    { title: 'Total' },
    ...rates.map((rate) => ({ title: `${rate} calls/s`, where: { rate } })),
  ].map((panel) => ({ ...panel, most: Math.max(...scores.map((it) => it.seconds(panel.where))) }));

  const room = WIDTH - 2 * MARGIN - LABELS - panels.length * GUTTER;
  const scale = room / panels.reduce((total, { most }) => total + most, 0);
  const height = TOP + ranked.length * ROW + MARGIN - 6;
  const title = 'Wrong decisions over six incidents';
  const weight = (score) => (score === highlighted ? 'strong' : 'plain');
  const baseline = (row) => TOP + row * ROW + 18;

  const shapes = [
    rect(0.5, 0.5, WIDTH - 1, height - 1, 'page', 8),
    text(MARGIN, 34, 'title', title),
    text(MARGIN, 55, 'soft', 'In seconds of traffic, all on one scale. Shorter is better.'),
    ...PARTS.flatMap(({ kind, label }, i) => [
      rect(MARGIN + i * 150, 70, 12, 12, kind),
      text(MARGIN + i * 150 + 18, 81, 'plain', label),
    ]),
    rect(MARGIN - 8, TOP + ranked.indexOf(highlighted) * ROW, WIDTH - 24, ROW, 'band', 4),
    ...ranked.map((score, row) =>
      text(MARGIN, baseline(row), weight(score), score.name.replaceAll('`', '')),
    ),
  ];

  let left = MARGIN + LABELS;
  for (const { title: heading, where, most } of panels) {
    shapes.push(text(left, TOP - 10, 'strong', heading));
    ranked.forEach((score, row) => {
      let x = left;
      for (const { kind } of PARTS) {
        const width = score.seconds(where, [kind]) * scale;
        shapes.push(rect(x, TOP + row * ROW + (ROW - BAR) / 2, width, BAR, kind));
        x += width;
      }
      shapes.push(text(x + 5, baseline(row), weight(score), score.seconds(where).toFixed(0)));
    });
    left += most * scale + GUTTER;
  }

  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
<title>${title}</title>
<style>${STYLE}</style>
${shapes.join('\n')}
</svg>
`;
}
