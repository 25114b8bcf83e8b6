import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';

/** Prints a Markdown table under a heading: a column of labels, then those that hold a figure. */
export function printTable(title, head, rows) {
  if (rows.length === 0) return;
  const columns = head
    .map((heading, i) => [heading, ...rows.map((row) => row[i])])
    .filter((cells) => cells.slice(1).some(Boolean))
    .map(([heading, ...cells], i) => {
      const width = Math.max(3, heading.length, ...cells.map((cell) => cell.length));
      const rule = '-'.repeat(width - 1) + (i === 0 ? '-' : ':');
      return [heading, rule, ...cells].map((it) =>
        i === 0 ? it.padEnd(width) : it.padStart(width),
      );
    });
  const lines = columns[0].map((_, row) => `| ${columns.map((cells) => cells[row]).join(' | ')} |`);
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
