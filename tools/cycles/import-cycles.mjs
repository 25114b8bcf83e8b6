// Finds the files of a folder that import each other, directly or not. Imports of types count.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';

const RESOLUTION = { moduleResolution: ts.ModuleResolutionKind.Bundler };

function importsOf(file) {
  return ts
    .preProcessFile(readFileSync(file, 'utf8'))
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => {
      const { resolvedModule } = ts.resolveModuleName(fileName, file, RESOLUTION, ts.sys);
      if (!resolvedModule) throw new Error(`${file} imports ${fileName}, which does not exist`);
      return resolvedModule.resolvedFileName;
    });
}

function reachableFrom(file, imports) {
  const reached = new Set(imports.get(file));
  // A set's iterator also visits what is added on the way.
  for (const next of reached) for (const imported of imports.get(next) ?? []) reached.add(imported);
  return reached;
}

/** The groups of files in which each reaches every other, and how many files were read. */
export function importCycles(folder) {
  const files = ts.sys.readDirectory(resolve(folder), ['.ts']);
  const imports = new Map(files.map((file) => [file, importsOf(file)]));
  const reach = new Map(files.map((file) => [file, reachableFrom(file, imports)]));
  const cycles = files
    .map((file) =>
      files.filter((other) => reach.get(file).has(other) && reach.get(other).has(file)),
    )
    .filter((cycle, index) => cycle[0] === files[index]);
  return { cycles, filesRead: files.length };
}
