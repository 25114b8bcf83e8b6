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

it('does the main job with no FinalizationRegistry and no URL.canParse', async () => {
  const consumer = await install();
  await writeJob(consumer.dir);
  // Node's own fetch needs FinalizationRegistry while it loads, so it is loaded first.
  await consumer.write(
    'older-runtime.cjs',
    'new Response(); delete globalThis.FinalizationRegistry; delete URL.canParse;',
  );
  const preload = ['--require', './older-runtime.cjs'];
  const apis = '[typeof FinalizationRegistry, typeof URL.canParse].join()';
  expect(await consumer.node(...preload, '--print', apis)).toBe('undefined,undefined\n');

  const results = await runJobProcess(consumer.dir, [process.execPath, ...preload, 'main.mjs']);
  expect(results).toContainEqual({ name: 'stops sending after three 503s' });
  expect(results.filter((result) => 'problem' in result)).toEqual([]);
});
