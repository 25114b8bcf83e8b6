import { existsSync, rmSync } from 'node:fs';
import typescript from '@rollup/plugin-typescript';
import { dts } from 'rollup-plugin-dts';

const input = Object.fromEntries(
  ['index', 'nest/index', 'otel/index', 'redis/index']
    .map((name) => [name, `lib/${name}.ts`])
    .filter(([, file]) => existsSync(file)),
);
const external = /^[@a-z][^:]*$/;

const onwarn = (warning) => {
  throw new Error(warning.message);
};

rmSync('dist', { recursive: true, force: true });

export default [
  {
    input,
    external: (id, importer) => importer !== undefined && external.test(id),
    onwarn,
    plugins: [typescript({ noEmit: false, outDir: 'dist' })],
    // A file for each module, so that a bundler leaves out the decorator, and reflect-metadata with it.
    output: [
      { format: 'es', entryFileNames: '[name].mjs' },
      { format: 'cjs', entryFileNames: '[name].cjs' },
    ].map((output) => ({
      ...output,
      dir: 'dist',
      preserveModules: true,
      preserveModulesRoot: 'lib',
    })),
  },
  {
    input,
    external: (id, importer) => importer !== undefined && external.test(id),
    plugins: [dts()],
    output: ['mts', 'cts'].map((extension) => ({
      dir: 'dist',
      entryFileNames: `[name].d.${extension}`,
      chunkFileNames: `types/[name].d.${extension}`,
    })),
  },
];
