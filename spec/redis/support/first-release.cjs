const { execFileSync, spawnSync } = require('node:child_process');
const { mkdtempSync, rmSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { buildSync } = require('esbuild');

/** Version 1.0.0. */
const COMMIT = '3daba7a';
const CHECKOUT = join(__dirname, '../../..');

/** A shallow clone does not have it. */
const hasFirstRelease = () =>
  spawnSync('git', ['cat-file', '-e', COMMIT], { cwd: CHECKOUT }).status === 0;

/** Builds version 1.0.0 from the repository's history, into one file with the main entry and the fleet's. */
function buildFirstRelease() {
  const dir = mkdtempSync(join(tmpdir(), 'fleet-1.0.0-'));
  const input = execFileSync('git', ['archive', COMMIT, 'lib', 'tsconfig.json'], { cwd: CHECKOUT });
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

module.exports = { buildFirstRelease, hasFirstRelease };
