import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';

/** Prints a Markdown table under a heading. The first `labels` columns are text, the rest figures. */
export function printTable(title, head, rows, labels = 1) {
  if (rows.length === 0) return;
  const widths = head.map((_, i) => Math.max(3, ...[head, ...rows].map((row) => row[i].length)));
  const rule = widths.map((width, i) => '-'.repeat(width - 1) + (i < labels ? '-' : ':'));
  const pad = (cell, i) => (i < labels ? cell.padEnd(widths[i]) : cell.padStart(widths[i]));
  const lines = [head, rule, ...rows].map((row) => `| ${row.map(pad).join(' | ')} |`);
  console.log(`### ${title}\n\n${lines.join('\n')}\n`);
}

/** The word for a target's result. */
export const mark = (met) => (met ? 'met' : '**missed**');

/** A ratio as `0.25×`. */
export const times = (ratio) => `${ratio.toFixed(2)}×`;

/** The installed versions of `packages`, as text. */
export function versionsOf(...packages) {
  const versionOf = (name) => {
    const manifest = new URL(`../../node_modules/${name}/package.json`, import.meta.url);
    return `${name} ${JSON.parse(readFileSync(manifest, 'utf8')).version}`;
  };
  return packages.map(versionOf).join(', ');
}

/** The runtime and hardware, as text. */
export function machine() {
  const cores = `${availableParallelism()} cores of ${cpus()[0].model.trim()}`;
  return `Node ${process.versions.node}, ${process.platform} ${process.arch}, ${cores}`;
}
