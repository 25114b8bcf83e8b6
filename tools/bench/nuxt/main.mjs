// Builds the Nuxt example with the module and without, and times its route that calls an upstream.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NUXT, NuxtProject } from '../../runtimes/nuxt/project.cjs';
import { BuiltServer } from '../../runtimes/nuxt/server.cjs';
import { Upstream } from '../../runtimes/nuxt/upstream.cjs';
import { machine, mark, printTable } from '../report.mjs';
import { median, quantile } from '../statistics.mjs';

const BUILDS = ['without', 'with'];
/** Two processes of one build differ by a few percent, so each round starts new ones. */
const ROUNDS = 15;
const WARM_UP = 5000;
const REQUESTS = 5000;
const TARGET = 0.03;

async function build(project) {
  const checkout = fileURLToPath(new URL('../../..', import.meta.url));
  const packed = execFileSync('npm', ['pack', '--json', '--silent', checkout], {
    cwd: project.dir,
  });
  await project.copyExample('.');
  await project.install(`./${JSON.parse(packed)[0].filename}`, NUXT[3]);
  const file = join(project.dir, 'nuxt.config.ts');
  const config = readFileSync(file, 'utf8');
  for (const name of BUILDS) {
    writeFileSync(file, name === 'with' ? config : config.replace("'ofetch-breaker/nuxt'", ''));
    await project.bin('nuxt', 'build');
    cpSync(join(project.dir, '.output'), join(project.dir, name), { recursive: true });
  }
}

async function microseconds(server) {
  const began = performance.now();
  const [response] = await once(get(`${server.url}/api/stock`), 'response');
  await once(response.resume(), 'end');
  if (response.statusCode !== 200) throw new Error(`The route failed:\n${server.log}`);
  return (performance.now() - began) * 1000;
}

/** Each build's median time. They take turns, request by request, so that noise falls on both. */
async function round(project, upstream) {
  const servers = [];
  try {
    for (const name of BUILDS) {
      servers.push(await BuiltServer.start(project, { NUXT_INVENTORY_URL: upstream.origin }, name));
    }
    const times = servers.map(() => []);
    for (let request = 0; request < WARM_UP + REQUESTS; request++) {
      for (const index of request % 2 ? [0, 1] : [1, 0]) {
        times[index].push(await microseconds(servers[index]));
      }
    }
    return times.map((all) => median(all.slice(WARM_UP)));
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

const project = new NuxtProject(mkdtempSync(join(tmpdir(), 'ofetch-breaker-')));
const rounds = [];
try {
  await build(project);
  await Upstream.during(async (upstream) => {
    while (rounds.length < ROUNDS) rounds.push(await round(project, upstream));
  });
} finally {
  rmSync(project.dir, { recursive: true });
}

const shares = rounds.map(([bare, guarded]) => guarded / bare - 1);
const percent = (share) => `${(quantile(shares, share) * 100).toFixed(1)}%`;
printTable(
  `A Nuxt route with one outbound call (${machine()})`,
  ['route', 'without', 'with the module', 'added', 'quartiles', `at most ${TARGET * 100}%`],
  [
    [
      'GET /api/stock',
      ...BUILDS.map((_, index) => `${median(rounds.map((it) => it[index])).toFixed(0)} µs`),
      percent(0.5),
      `${percent(0.25)} to ${percent(0.75)}`,
      mark(median(shares) <= TARGET),
    ],
  ],
);
