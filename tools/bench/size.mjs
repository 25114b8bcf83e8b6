import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { printTable, versionsOf } from './report.mjs';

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
    inputs,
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
assert(!ours.holds('reflect-metadata'), '`$fetch` brings no reflect-metadata');

console.log(`${versionsOf('esbuild', 'ofetch')}.\n`);
printTable(
  'Browser bundles',
  ['import', 'minified', 'gzipped'],
  [plain, ours, circuit, decorator].map((it) => [it.label, kB(it.minified), kB(it.gzipped)]),
);

/** The minified bytes that each folder of the library, or each other package, puts in a bundle. */
function bytesByFolder({ inputs }) {
  const folders = new Map();
  for (const [file, { bytesInOutput }] of Object.entries(inputs)) {
    const [, folder] = /node_modules\/([^/]+)/.exec(file) ?? /dist\/([^/]+\/)/.exec(file) ?? [];
    if (folder) folders.set(folder, (folders.get(folder) ?? 0) + bytesInOutput);
  }
  return [...folders].filter(([, bytes]) => bytes > 0).sort(([, a], [, b]) => b - a);
}

printTable(
  'What a bundle of only `$fetch` holds',
  ['folder or package', 'minified'],
  bytesByFolder(ours).map(([folder, bytes]) => [folder, kB(bytes)]),
);
console.log(`\`$fetch\` adds ${kB(ours.gzipped - plain.gzipped)} to ofetch's, gzipped.`);
