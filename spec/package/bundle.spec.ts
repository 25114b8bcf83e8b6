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
