const { execFile } = require('node:child_process');
const { copyFile, writeFile } = require('node:fs/promises');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { build } = require('esbuild');
const { withJobServers } = require('./job-servers.cjs');

const MAIN = `import { runJob } from './job.ts';
runJob(JSON.parse(process.argv[2])).then((results) => console.log(JSON.stringify(results)));`;

/** Writes the job into a project that has the library: as `main.ts`, `main.mjs` and `main.cjs`. */
async function writeJob(dir) {
  await copyFile(join(__dirname, '../job.ts'), join(dir, 'job.ts'));
  await writeFile(join(dir, 'main.ts'), MAIN);
  // One decorator mode for each format, so that both get a run.
  for (const [file, format, experimentalDecorators] of [
    ['main.mjs', 'esm', false],
    ['main.cjs', 'cjs', true],
  ]) {
    await build({
      entryPoints: [join(dir, 'main.ts')],
      outfile: join(dir, file),
      bundle: true,
      packages: 'external',
      target: 'es2022',
      format,
      tsconfigRaw: { compilerOptions: { experimentalDecorators } },
    });
  }
}

/** The job's results. Rejects if the process crashes, or is still alive after a minute. */
function runJobProcess(dir, [program, ...args]) {
  return withJobServers(async (origins) => {
    const options = { cwd: dir, timeout: 60_000 };
    const child = promisify(execFile)(program, [...args, JSON.stringify(origins)], options);
    return JSON.parse((await child).stdout);
  });
}

module.exports = { runJobProcess, writeJob };
