// Installs the built package in a temporary project, and runs the job on each runtime on PATH.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runOnNuxt4 } from './nuxt/run.mjs';
import { findPrograms } from './support/find-programs.mjs';
import { runJobProcess, writeJob } from './support/job-process.cjs';
import { report } from './support/report.mjs';
import { runJobInWorkerd } from './support/workerd.mjs';

const COMPILED = { import: 'main.mjs', require: 'main.cjs' };
// Bun and Deno compile decorators themselves.
const ALL = { ...COMPILED, TypeScript: 'main.ts' };
const DENO_FLAGS = ['run', '--allow-net=127.0.0.1', '--allow-read=.', '--allow-env'];
/** It has no `FinalizationRegistry` or `WeakRef`, and a listener's `this` is not its target. */
const OLD_WORKERD = '2024-09-23';

// A runtime's `ways` gives, for each way to load the library, a function that runs the job.
const inProcess =
  (entries, flags = []) =>
  ({ path }) =>
    Object.entries(entries).map(([way, file]) => [
      way,
      (dir) => runJobProcess(dir, [path, ...flags, file]),
    ]);

// workerd's version is the latest compatibility date that it knows.
const inWorkerd = ({ path, version }) =>
  [version, OLD_WORKERD].map((date) => [
    `compatibility date ${date}`,
    (dir) => runJobInWorkerd(dir, path, date),
  ]);

const inNuxt4 = ({ path }) => [['the Nuxt module', (dir) => runOnNuxt4(dir, path)]];

const RUNTIMES = [
  { name: 'Node', major: 22, program: 'node', ways: inProcess(COMPILED) },
  { name: 'Node', major: 24, program: 'node', ways: inProcess(COMPILED) },
  { name: 'Nuxt 4 on Node', major: 22, program: 'node', ways: inNuxt4 },
  { name: 'Bun', program: 'bun', ways: inProcess(ALL) },
  { name: 'Deno', program: 'deno', ways: inProcess(ALL, DENO_FLAGS) },
  { name: 'workerd', program: 'workerd', ways: inWorkerd },
];

const output = (program, args, cwd) => execFileSync(program, args, { cwd, encoding: 'utf8' });

function locate({ program, major }) {
  return findPrograms(program)
    .map((path) => ({ path, version: output(path, ['--version']).match(/\d+[.-]\d+[.-]\d+/)[0] }))
    .find(({ version }) => !major || version.startsWith(`${major}.`));
}

async function installIn(dir) {
  const checkout = fileURLToPath(new URL('../..', import.meta.url));
  const [{ filename }] = JSON.parse(output('npm', ['pack', '--json', '--silent', checkout], dir));
  writeFileSync(join(dir, 'package.json'), '{ "private": true, "type": "module" }');
  output('npm', ['install', '--prefer-offline', '--no-audit', `./${filename}`], dir);
  await writeJob(dir);
}

const found = [];
for (const runtime of RUNTIMES) {
  const place = locate(runtime);
  if (place) found.push({ ...runtime, ...place });
  else console.log(`not found on PATH: ${runtime.name} ${runtime.major ?? ''}`.trim());
}
if (found.length === 0) {
  console.error(
    'Nothing was tested. See docs/internals/checks.md for how to install the runtimes.',
  );
  process.exit(1);
}

const dir = mkdtempSync(join(tmpdir(), 'ofetch-breaker-'));
try {
  await installIn(dir);
  for (const runtime of found) {
    for (const [way, runJob] of runtime.ways(runtime)) {
      const results = await runJob(dir).catch((error) => [
        { name: 'runs to its end and exits by itself', problem: error.message },
      ]);
      report(`${runtime.name} ${runtime.version}, ${way}`, results);
    }
  }
} finally {
  rmSync(dir, { recursive: true });
}
