const { execFileSync, spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { buildSync } = require('esbuild');

const COMMITS = { '1.0.0': '3daba7a', '2.0.0': '8e3be17' };
const CHECKOUT = join(__dirname, '../../..');

/** A shallow clone does not have it. */
const hasRelease = (version) =>
  spawnSync('git', ['cat-file', '-e', COMMITS[version]], { cwd: CHECKOUT }).status === 0;

/** Builds a version from the repository's history, into one file with the main entry and the fleet's. */
function buildRelease(version) {
  const dir = mkdtempSync(join(tmpdir(), `fleet-${version}-`));
  const input = execFileSync('git', ['archive', COMMITS[version], 'lib', 'tsconfig.json'], {
    cwd: CHECKOUT,
  });
  execFileSync('tar', ['-x'], { cwd: dir, input });
  const outfile = join(dir, 'library.cjs');
  buildSync({
    stdin: { contents: "export * from './lib'; export * from './lib/redis';", resolveDir: dir },
    nodePaths: module.paths,
    bundle: true,
    platform: 'node',
    logLevel: 'error',
    outfile,
  });
  return { path: outfile, remove: () => rmSync(dir, { recursive: true }) };
}

module.exports = { buildRelease, hasRelease };
