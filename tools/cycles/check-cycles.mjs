// Fails if more than three files of lib/, or of the folder given, form an import cycle.
import { relative } from 'node:path';
import { importCycles } from './import-cycles.mjs';

const MOST_FILES = 3;

const [folder = 'lib'] = process.argv.slice(2);
const { cycles, filesRead } = importCycles(folder);
if (filesRead === 0) throw new Error(`There is no TypeScript file in ${folder}`);

const tooLarge = cycles.filter((cycle) => cycle.length > MOST_FILES);
for (const cycle of tooLarge) {
  console.error(`These ${cycle.length} files import each other, and at most ${MOST_FILES} may:`);
  for (const file of cycle) console.error(`  ${relative('.', file)}`);
}
if (tooLarge.length > 0) process.exitCode = 1;
else console.log(`No import cycle of more than ${MOST_FILES} files among ${filesRead}`);
