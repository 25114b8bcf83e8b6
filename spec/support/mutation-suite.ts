// The specs that Stryker runs, as one file: Jest loads the library again for each file and mutant.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Quickest first, since the first failure ends a mutant's run. */
const FOLDERS = ['errors', 'options', 'circuit', 'call', 'registry', 'classify', 'http', 'policy'];

const files = readdirSync(join(__dirname, '..'), { recursive: true, encoding: 'utf8' });
// Specs in deeper folders run the build in another process, which no mutant reaches.
const inFolders = FOLDERS.flatMap((folder) =>
  files.filter((file) => dirname(file) === folder && file.endsWith('.spec.ts')),
);

for (const file of ['integration/reference-module.spec.ts', ...inFolders]) {
  describe(file, () => void jest.requireActual(`../${file}`));
}
