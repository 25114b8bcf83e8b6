import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CHECK = join(__dirname, '../../tools/cycles/check-cycles.mjs');

function check(files: Record<string, string>) {
  const cwd = mkdtempSync(join(tmpdir(), 'cycles-'));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, `${name}.ts`), text);
  const { status, stderr } = spawnSync(process.execPath, [CHECK, '.'], { cwd, encoding: 'utf8' });
  rmSync(cwd, { recursive: true });
  return { status, named: stderr.match(/\w+\.ts/g) };
}

describe('check:cycles', () => {
  it('lets three files import each other', () => {
    const files = {
      a: "import './b';",
      b: "import './c';",
      c: "import './a';",
      d: "import './a';",
    };
    expect(check(files)).toEqual({ status: 0, named: null });
  });

  it('fails on four, whichever way each imports the next, and names them', () => {
    const files = {
      a: "import { b } from './b';",
      b: "import type { C } from './c';",
      c: "export * from './d';",
      d: "type A = import('./a').A;",
      outside: "import './a';",
    };
    expect(check(files)).toEqual({ status: 1, named: ['a.ts', 'b.ts', 'c.ts', 'd.ts'] });
  });
});
