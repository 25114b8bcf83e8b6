import { join } from 'node:path';
import { build } from 'esbuild';
import { install, type Consumer } from './support/install';

describe('a browser bundle', () => {
  let consumer: Consumer;

  beforeAll(async () => {
    consumer = await install();
  });

  async function bundleOf(name: string) {
    const { metafile } = await build({
      stdin: { contents: `export { ${name} } from 'ofetch-breaker';`, resolveDir: consumer.dir },
      bundle: true,
      write: false,
      metafile: true,
      format: 'esm',
      platform: 'browser',
      external: ['node:*'],
    });
    const [{ inputs, imports }] = Object.values(metafile.outputs);
    const packages = Object.entries(inputs)
      .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
      .map(([path]) => /node_modules\/([^/]+)/.exec(path)?.[1]);
    return { packages: [...new Set(packages)], imports };
  }

  it('of $fetch alone holds no reflect-metadata, and imports nothing from node:', async () => {
    const { packages, imports } = await bundleOf('$fetch');
    expect(packages).toEqual(expect.arrayContaining(['ofetch-breaker', 'ofetch']));
    expect(packages).not.toContain('reflect-metadata');
    expect(imports).toEqual([]);
  });

  it('of the decorator holds reflect-metadata', async () => {
    expect((await bundleOf('CircuitBroken')).packages).toContain('reflect-metadata');
  });
});

it('a bundle for Node keeps the import of register, which binds no name', async () => {
  const consumer = await install();
  const contents = `import 'ofetch-breaker/register';
    import { defaultRegistry } from 'ofetch-breaker';
    import { createServer, get } from 'node:http';
    const server = createServer((_, response) => response.end()).listen(0, '127.0.0.1', () => {
      const origin = 'http://127.0.0.1:' + server.address().port;
      defaultRegistry.circuit(origin).isolate();
      get(origin, (response) => response.resume())
        .on('error', ({ code }) => console.log(code))
        .on('close', () => server.close());
    });`;
  const outfile = join(consumer.dir, 'bundle.cjs');
  await build({
    stdin: { contents, resolveDir: consumer.dir },
    bundle: true,
    platform: 'node',
    outfile,
  });
  expect(await consumer.node(outfile)).toBe('ERR_CIRCUIT_ISOLATED\n');
});
