import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { mark, printTable, versionsOf } from './report.mjs';

const TARGET_BYTES = 7000;

/** Bundles one export of a package for a browser, as an application's build would. */
async function bundle(name, from) {
  const { outputFiles, metafile } = await build({
    stdin: {
      contents: `export { ${name} } from '${from}';`,
      resolveDir: fileURLToPath(new URL('.', import.meta.url)),
    },
    bundle: true,
    minify: true,
    platform: 'browser',
    format: 'esm',
    target: 'es2022',
    // The repository's tsconfig maps the package's name to its sources.
    tsconfigRaw: {},
    metafile: true,
    write: false,
  });
  const [{ contents }] = outputFiles;
  const [{ inputs }] = Object.values(metafile.outputs);
  return {
    label: `\`${name}\` from ${from}`,
    minified: contents.length,
    gzipped: gzipSync(contents, { level: 9 }).length,
    holds: (part) => Object.keys(inputs).some((file) => file.includes(part)),
  };
}

const kB = (bytes) => `${(bytes / 1000).toFixed(2)} kB`;

const plain = await bundle('$fetch', 'ofetch');
const ours = await bundle('$fetch', 'ofetch-breaker');
const circuit = await bundle('OriginCircuit', 'ofetch-breaker');
const decorator = await bundle('CircuitBroken', 'ofetch-breaker');
assert(ours.holds('dist/http/'), 'Bundled the built package');
assert(decorator.holds('reflect-metadata'), 'The search finds reflect-metadata where it is');

console.log(`${versionsOf('esbuild', 'ofetch')}.\n`);
printTable(
  'Browser bundles',
  ['import', 'minified', 'gzipped'],
  [plain, ours, circuit, decorator].map((it) => [it.label, kB(it.minified), kB(it.gzipped)]),
);

const added = ours.gzipped - plain.gzipped;
const reflects = ours.holds('reflect-metadata');
printTable(
  'Size targets',
  ['a bundle of only `$fetch`', 'measured', 'target', 'result'],
  [
    ["adds to ofetch's, gzipped", kB(added), `≤ ${kB(TARGET_BYTES)}`, mark(added <= TARGET_BYTES)],
    ['holds reflect-metadata', reflects ? 'yes' : 'no', 'no', mark(!reflects)],
  ],
);
