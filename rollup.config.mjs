import { readdirSync, rmSync } from 'node:fs';
import typescript from '@rollup/plugin-typescript';
import { dts } from 'rollup-plugin-dts';

const ENTRIES = readdirSync('lib', { recursive: true })
  .filter((file) => file.endsWith('index.ts'))
  .map((file) => file.slice(0, -'.ts'.length));

const shared = {
  input: Object.fromEntries(ENTRIES.map((name) => [name, `./lib/${name}.ts`])),
  // Packages, by name. A `node:` import is left unresolved, and fails the build.
  external: /^[@a-z][^:]*$/,
  onwarn(warning) {
    throw new Error(warning.message);
  },
};

const code = (format, extension) => ({
  dir: 'dist',
  format,
  entryFileNames: `[name].${extension}`,
  // A file for each module, so that a bundler leaves out the decorator, and reflect-metadata with it.
  preserveModules: true,
  preserveModulesRoot: 'lib',
});

const declarations = (extension) => ({
  dir: 'dist',
  entryFileNames: `[name].d.${extension}`,
  chunkFileNames: `types/[name].d.${extension}`,
});

rmSync('dist', { recursive: true, force: true });

export default [
  {
    ...shared,
    plugins: [typescript({ noEmit: false, outDir: 'dist' })],
    output: [code('es', 'mjs'), code('cjs', 'cjs')],
  },
  { ...shared, plugins: [dts()], output: [declarations('mts'), declarations('cts')] },
];
