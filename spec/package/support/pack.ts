import { mkdtemp, readdir, realpath, rename } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { run } from './run';
import { CHECKOUT, inWorkspace, tarball, WORKSPACE_VARIABLE } from './workspace';

/** Jest's global setup: builds and packs the library once, as `npm publish` would. */
export default async function pack() {
  const workspace = await realpath(await mkdtemp(join(tmpdir(), 'ofetch-breaker-')));
  process.env[WORKSPACE_VARIABLE] = workspace;
  await run(CHECKOUT, 'npm', ['pack', '--pack-destination', workspace]);
  const [packed] = await readdir(workspace);
  await rename(inWorkspace(packed), tarball());
}
