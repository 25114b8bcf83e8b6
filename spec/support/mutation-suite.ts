// The specs that Stryker runs, as one file: Jest loads the library again for each file and mutant.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Quickest first, since the first failure ends a mutant's run. */
const FOLDERS = ['errors', 'options', 'circuit', 'call', 'registry', 'classify', 'http', 'policy'];
/** Loading Nest and axios takes longer than all the rest. */
const LEFT_OUT = ['classify/other-libraries.spec.ts'];

const inFolders = FOLDERS.filter((folder) => existsSync(join(__dirname, '..', folder))).flatMap(
  (folder) => readdirSync(join(__dirname, '..', folder)).map((file) => `${folder}/${file}`),
);

for (const file of ['integration/reference-module.spec.ts', ...inFolders]) {
  if (!file.endsWith('.spec.ts') || LEFT_OUT.includes(file)) continue;
  describe(file, () => void jest.requireActual(`../${file}`));
}
