import { pathToFileURL } from 'node:url';
import { runJobProcess, writeJob } from '../../tools/runtimes/support/job-process.cjs';
import { install, type Consumer } from './support/install';
import { CHECKOUT, tarball } from './support/workspace';

describe.each([
  ['npm pack', tarball()],
  // npm clones the latest commit, and builds it with `prepare`.
  ['a git URL', `git+${pathToFileURL(CHECKOUT).href}`],
])('the package, installed from %s', (_source, from) => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install([], from);
    await writeJob(consumer.dir);
  });

  it.each([
    ['import', 'main.mjs'],
    ['require', 'main.cjs'],
  ])('does the main job through %s, and the process exits by itself', async (_way, file) => {
    const results = await runJobProcess(consumer.dir, [process.execPath, file]);
    expect(results).toContainEqual({ name: 'stops sending after three 503s' });
    expect(results.filter((result) => 'problem' in result)).toEqual([]);
  });
});
