// Compares the built package with public-api.txt. With --write, rewrites that listing.
import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { DeclaredApi } from './declared-api.mjs';

const LISTING = 'tools/api/public-api.txt';
const REWRITE = 'npm run check:api -- --write';

const { values: flags } = parseArgs({ options: { write: { type: 'boolean' } } });
const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const entries = Object.entries(manifest.exports)
  .filter(([, targets]) => targets.import)
  .map(([subpath, targets]) => ({
    name: posix.join(manifest.name, subpath),
    file: targets.import.replace(/\.mjs$/, '.d.mts'),
  }));

const api = new DeclaredApi(entries.map(({ file }) => file));
const problems = api.errors();

for (const { name, file } of entries) {
  const real = Object.keys(await import(name));
  const declared = api.values(file);
  for (const value of new Set([...real, ...declared])) {
    if (!real.includes(value)) problems.push(`${name} declares ${value}, and does not export it`);
    if (!declared.includes(value)) problems.push(`${name} exports ${value} with no declaration`);
  }
}

const parts = [
  `// The public API, as built. To accept a change: ${REWRITE}`,
  ...entries.flatMap(({ name, file }) => [`// ===== ${name} =====`, ...api.exported(file)]),
  '// ===== Referred to above, and not exported =====',
  ...api.referred(),
];
const style = await resolveConfig(LISTING);
const listing = await format(parts.join('\n\n'), { ...style, filepath: 'listing.d.ts' });

if (flags.write) {
  writeFileSync(LISTING, listing);
} else if (listing !== readFileSync(LISTING, 'utf8')) {
  const diff = ['--no-pager', 'diff', '--no-index', '--', LISTING, '-'];
  spawnSync('git', diff, { input: listing, stdio: ['pipe', 'inherit', 'inherit'] });
  problems.push(`The build differs from ${LISTING}. If that is meant: ${REWRITE}`);
}

for (const problem of problems) console.error(problem);
console.log(`${entries.length} entry points: ${problems.length} problems`);
if (problems.length > 0) process.exitCode = 1;
