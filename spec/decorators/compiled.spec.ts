import { transformSync } from 'esbuild';
import { CircuitBroken } from 'ofetch-breaker';
import ts from 'typescript';
import { registryRig } from '../support/circuit-rig';
import { MODES } from '../support/decorator-modes';
import { itemsOf } from '../support/items';
import { Wrapped } from './wrapped';

const SOURCE = `
  class Base { async inherited() { return 'inherited'; } async find() { return 'find'; } }
  @Guard
  export class Users extends Base {
    async find({ id } = { id: 1 }) { await id; return super.find(); }
    async nested() { await 0; return this.inherited(); }
    async *rows(first = 'row') { yield first; }
    @Wrapped async wrapped() { return 'wrapped'; }
    @Wrapped async *wrappedRows() { yield 'row'; }
    @Wrapped plain() { return 'plain'; }
    withArrow() { return [async () => {}].length; }
    withFunction() { async function inner() {} return typeof inner; }
    withObject() { const it = { async run() {} }; return typeof it; }
  }`;

const typescript = (options: ts.CompilerOptions) => () =>
  ts.transpile(SOURCE, { module: ts.ModuleKind.CommonJS, ...options });

const COMPILERS = MODES.flatMap(([name, mode]) => {
  const { ES2015, ES2017 } = ts.ScriptTarget;
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: mode.experimentalDecorators } };
  const esbuild = (target: string, minify: boolean) => () =>
    transformSync(SOURCE, { loader: 'ts', format: 'cjs', target, minify, tsconfigRaw }).code;
  return [
    [`TypeScript for ES2015, ${name}`, typescript({ ...mode, target: ES2015 })],
    [`TypeScript for ES2017, ${name}`, typescript({ ...mode, target: ES2017 })],
    [
      `TypeScript with tslib, ${name}`,
      typescript({ ...mode, target: ES2015, importHelpers: true }),
    ],
    [`esbuild for ES2016, ${name}`, esbuild('es2016', false)],
    [`esbuild, minified, ${name}`, esbuild('es2022', true)],
  ] as const;
});

function load(code: string, Guard: unknown) {
  const module = { exports: {} as { Users: new () => Record<string, () => never> } };
  const parameters = { require, module, exports: module.exports, Guard, Wrapped };
  new Function(...Object.keys(parameters), code)(...Object.values(parameters));
  return new module.exports.Users();
}

it.each(COMPILERS)(
  'async methods, and no others, are found in the output of %s',
  async (_, compile) => {
    const { registry } = registryRig();
    const users = load(compile(), CircuitBroken({ registry, name: 'db' }));

    const others = [users.plain(), users.withArrow(), users.withFunction(), users.withObject()];
    expect(others).toEqual(['plain', 1, 'function', 'object']);
    const results = [users.find(), users.inherited(), users.nested(), users.wrapped()];
    expect(await Promise.all(results)).toEqual(['find', 'inherited', 'inherited', 'wrapped']);
    expect([await itemsOf(users.rows()), await itemsOf(users.wrappedRows())]).toEqual([
      ['row'],
      ['row'],
    ]);
    expect(registry.get('db')?.snapshot().totals.success).toBe(6);
  },
);

it("a method's own decorator wins under another's wrapper, with experimentalDecorators", async () => {
  const { registry } = registryRig();
  const source = `@Guard export class Users { @Wrapped @Guard async find() {} }`;
  const options = {
    ...MODES[0][1],
    module: ts.ModuleKind.CommonJS,
    target: ts.ScriptTarget.ES2022,
  };
  await load(ts.transpile(source, options), CircuitBroken({ registry })).find();
  expect([...registry].map(({ name }) => name)).toEqual(['Users.find']);
});
