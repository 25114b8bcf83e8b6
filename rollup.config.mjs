import { readdirSync, rmSync } from 'node:fs';
import typescript from '@rollup/plugin-typescript';
import { dts } from 'rollup-plugin-dts';

const ENTRIES = readdirSync('lib', { recursive: true })
  .filter((file) => file.endsWith('index.ts'))
  .map((file) => file.slice(0, -'.ts'.length));

const COMMAND = /(^|[\\/])cli[\\/][^\\/]+$/;
const ON_NODE = /[\\/](cli|node)[\\/][^\\/]+$/;

const inputOf = (names) => Object.fromEntries(names.map((name) => [name, `./lib/${name}.ts`]));

const shared = {
  // Packages, by name. Outside cli/ and node/, a `node:` import is left unresolved, and fails the build.
  external: (id, importer) =>
    /^[@a-z][^:]*$/.test(id) || (id.startsWith('node:') && ON_NODE.test(importer)),
  onwarn(warning) {
    // `register` exports nothing, so it has no declarations.
    if (warning.code === 'EMPTY_BUNDLE') return;
    throw new Error(warning.message);
  },
};

const code = (format, extension) => ({
  dir: 'dist',
  format,
  // `exports.default`, as the declarations say, for the entries that Nuxt and Nitro load as modules.
  exports: 'named',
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

/** Nothing imports the command, so one format is enough. */
const withoutCommand = {
  name: 'without-command',
  generateBundle(_, files) {
    for (const name of Object.keys(files)) if (COMMAND.test(name)) delete files[name];
  },
};

rmSync('dist', { recursive: true, force: true });

export default [
  {
    ...shared,
    input: inputOf(ENTRIES),
    // Node's types are for cli/ and node/. `npm run typecheck` holds the rest of lib to none.
    plugins: [typescript({ tsconfig: 'lib/cli/tsconfig.json', noEmit: false, outDir: 'dist' })],
    output: [code('es', 'mjs'), { ...code('cjs', 'cjs'), plugins: [withoutCommand] }],
  },
  {
    ...shared,
    input: inputOf(ENTRIES.filter((name) => !COMMAND.test(name))),
    plugins: [dts()],
    output: [declarations('mts'), declarations('cts')],
  },
];
