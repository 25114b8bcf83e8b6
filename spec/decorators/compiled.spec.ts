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
    async *rows(first = 'row') { yield first; }
    @Wrapped plain() { return 'plain'; }
    withArrow() { return [async () => {}].length; }
  }`;

const { ES2016, ES2018, ES2022 } = ts.ScriptTarget;
const [[, WITH_METADATA]] = MODES;

const typescript = (source: string, options: ts.CompilerOptions) =>
  ts.transpile(source, { module: ts.ModuleKind.CommonJS, ...options });

const COMPILERS = MODES.flatMap(([name, mode]) => {
  const tsconfigRaw = { compilerOptions: { experimentalDecorators: mode.experimentalDecorators } };
  const minified = { loader: 'ts', format: 'cjs', target: 'es2022', minify: true } as const;
  return [
    [`TypeScript for ES2018, ${name}`, () => typescript(SOURCE, { ...mode, target: ES2018 })],
    [`esbuild, minified, ${name}`, () => transformSync(SOURCE, { ...minified, tsconfigRaw }).code],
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

    expect([users.plain(), users.withArrow()]).toEqual(['plain', 1]);
    const results = [await users.find(), await users.inherited(), await itemsOf(users.rows())];
    expect(results).toEqual(['find', 'inherited', ['row']]);
    expect(registry.get('db')?.snapshot().totals.success).toBe(3);
  },
);

it.each([ES2016, ES2022])(
  "emitDecoratorMetadata shows an async method under another's wrapper, for target %i",
  async (target) => {
    const { registry } = registryRig();
    const source = `
      class Base { @Wrapped async inherited() {} @Wrapped async replaced() {} }
      @Guard class Middle extends Base {
        @Wrapped async find(id = 1) {}
        @Wrapped static find() {}
        replaced() { return false; }
      }
      @Guard export class Users extends Middle {}`;
    const users = load(
      typescript(source, { ...WITH_METADATA, target }),
      CircuitBroken({ registry }),
    );
    await Promise.all([users.find(), users.inherited()]);
    expect([users.replaced(), Object(users.constructor).find()]).toEqual([false, undefined]);
    expect(registry.get('Users')?.snapshot().totals.success).toBe(2);
  },
);

it.each(MODES)(
  'where `async` is compiled away, each method is decorated, with %s',
  async (_, mode) => {
    const { registry } = registryRig();
    const build = (source: string) =>
      load(typescript(source, { ...mode, target: ES2016 }), CircuitBroken({ registry }));
    expect(() => build('@Guard export class Users { async find() {} }')).toThrow(
      'decorate each method',
    );
    await build('export class Users { @Guard async find(id = 1) {} }').find();
    expect(registry.get('Users.find')?.snapshot().totals.success).toBe(1);
  },
);

it("a method's own decorator wins under another's wrapper, with experimentalDecorators", async () => {
  const { registry } = registryRig();
  const source = `@Guard export class Users { @Wrapped @Guard async find() {} }`;
  const code = typescript(source, { ...WITH_METADATA, target: ES2022 });
  await load(code, CircuitBroken({ registry })).find();
  expect([...registry].map(({ name }) => name)).toEqual(['Users.find']);
});
