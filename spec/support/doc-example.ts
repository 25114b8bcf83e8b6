import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ModuleKind, ScriptTarget, transpile } from 'typescript';

/** The TypeScript blocks under one heading of a page in `docs/`. */
export function examples(page: string, heading: string) {
  const section = readFileSync(join(__dirname, '../../docs', page), 'utf8')
    .split(/^## /m)
    .find((text) => text.startsWith(heading));
  const blocks = [...(section ?? '').matchAll(/^```ts\r?\n(.*?)^```/gms)].map((match) => match[1]);
  if (blocks.length === 0) throw new Error(`${page} has no example under "${heading}"`);
  return blocks;
}

/** Runs a block as a module, with values for what it declares, and returns its exports. */
export function runExample(code: string, declared: Record<string, unknown> = {}) {
  const script = transpile(code, { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 });
  const run = new Function(
    'require',
    'exports',
    ...Object.keys(declared),
    `${script}\nreturn exports`,
  );
  return run(require, {}, ...Object.values(declared));
}
