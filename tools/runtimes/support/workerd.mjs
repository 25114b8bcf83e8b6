import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { withJobServers } from './job-servers.cjs';

const WORKER = `import { runJob } from './job.ts';
export default {
  async test(_controller, { origins }) {
    console.log(JSON.stringify(await runJob(origins)));
  },
};`;

// The worker may reach loopback, and nothing else.
const config = (date, origins) => `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "job", worker = (
      modules = [(name = "worker.mjs", esModule = embed "worker.mjs")],
      compatibilityDate = "${date}",
      bindings = [(name = "origins", json = ${JSON.stringify(JSON.stringify(origins))})],
    )),
    (name = "internet", network = (allow = ["127.0.0.1/32"])),
  ],
);`;

/** Bundles the job that `writeJob` put in `dir` as a worker, and gives its results in workerd. */
export async function runJobInWorkerd(dir, program, compatibilityDate) {
  await build({
    stdin: { contents: WORKER, resolveDir: dir },
    outfile: join(dir, 'worker.mjs'),
    bundle: true,
    format: 'esm',
    target: 'es2022',
    conditions: ['workerd', 'worker', 'browser'],
  });
  return withJobServers(async (origins) => {
    await writeFile(join(dir, 'config.capnp'), config(compatibilityDate, origins));
    const options = { cwd: dir, timeout: 60_000 };
    const { stdout } = await promisify(execFile)(program, ['test', 'config.capnp'], options);
    return JSON.parse(stdout);
  });
}
